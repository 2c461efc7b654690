package e2e

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// A host stands for a machine. It has a network of its own, and a temporary folder that no other host sees.
// All of it goes when its last process ends, and this machine's own network is never touched.
type host struct {
	u       *user
	pid     string // of a process that holds its namespaces
	address string
}

func (u *user) newHost(number int) host {
	const setUp = `mount -t tmpfs none "$TMPDIR" && hostname localhost && ip link set lo up && echo ready >&2 && exec sleep 1000`
	holder := u.start("unshare", "--net", "--mount", "--uts", "sh", "-c", setUp)
	u.await("a host", func() bool { return holder.said() != "" })
	if said := holder.said(); said != "ready\n" {
		u.Skip("namespaces cannot be made here: " + strings.TrimSpace(said))
	}
	return host{u, fmt.Sprint(holder.cmd.Process.Pid), fmt.Sprint("192.0.2.", number)}
}

func (h host) start(command ...string) *process {
	enter := []string{"nsenter", "--target", h.pid, "--net", "--mount", "--uts", "--wd=" + h.u.dir}
	address := []string{"env", "SPARK_LOCAL_IP=" + h.address, "SPARK_LOCAL_HOSTNAME=" + h.address}
	return h.u.start(slices.Concat(enter, address, command)...)
}

// ip runs commands of that program, each after a semicolon.
func (h host) ip(commands string) *process {
	p := h.start("sh", "-ec", "ip "+strings.ReplaceAll(commands, ";", "; ip"))
	<-p.done
	return p
}

// newNetwork returns hosts whose cables all lead to a switch in the first.
func (u *user) newNetwork(count int) []host {
	for _, program := range []string{"ip", "unshare", "nsenter"} {
		if _, err := exec.LookPath(program); err != nil {
			u.Skip(program + " is not installed")
		}
	}
	hosts := []host{u.newHost(1)}
	first := hosts[0]
	made := first.ip("link add switch up type bridge; link add spare type veth; address add " + first.address + "/24 dev switch")
	if !made.cmd.ProcessState.Success() {
		u.Skip("the kernel has no virtual networks: " + strings.TrimSpace(made.said()))
	}
	for number := 2; number <= count; number++ {
		h := u.newHost(number)
		first.ip(fmt.Sprintf("link add port%d up master switch type veth peer name cable netns %s", number, h.pid)).exits(0)
		h.ip("address add " + h.address + "/24 dev cable; link set cable up").exits(0)
		hosts = append(hosts, h)
	}
	return hosts
}

func TestSparkOnSeparateHostsLosesOneDuringAJoin(t *testing.T) {
	needSlow(t)
	u, sparkClass := newSparkUser(t)
	hosts := u.newNetwork(3)
	u.write(files{
		"logs/a": hits(1, 20_000), "logs/b": hits(2, 20_000), "users.csv": usersTable(),
		"master.conf": "spark.master.rest.enabled false\nspark.worker.timeout 20\n",
	})
	master := "spark://" + hosts[0].address + ":7077"
	log := hosts[0].start(sparkClass, "org.apache.spark.deploy.master.Master", "--host", hosts[0].address,
		"--properties-file", "master.conf")
	u.await("the master", func() bool { return strings.Contains(log.said(), master) })
	for _, h := range hosts[1:] {
		h.start(sparkClass, "org.apache.spark.deploy.worker.Worker", "--host", h.address, "--cores", "1", "--memory", "1g",
			"--work-dir", u.temp+"/work", "--properties-file", "master.conf", master)
	}

	// So little memory puts the join in the reduces of step 2.
	query := []string{"mr", "sql", "-memory=1M", "-split=100K", "-reduces=12", topPages}
	u.ok(append(query, "-o", "here")...)
	onSpark := append(query, "-o", "remote", "-spark", master)
	for _, setting := range []string{
		"ui.enabled=false", "cores.max=2", "locality.wait=0", "scheduler.minRegisteredResourcesRatio=1",
		"scheduler.maxRegisteredResourcesWaitingTime=100s", "shuffle.io.maxRetries=0",
		"network.timeout=20s", "network.timeoutInterval=2s", "executor.heartbeatInterval=2s",
	} {
		onSpark = append(onSpark, "-spark-conf", "spark."+setting)
	}
	job := hosts[0].start(onSpark...)
	u.await("the first step", func() bool { return u.glob("remote/.mr-job/step-2") != nil || job.hasEnded() })
	u.await("a reduce of the join", func() bool {
		return u.glob("remote/.mr-job/step-2/.mr-job/staged/*/part-*") != nil || job.hasEnded()
	})
	hosts[0].ip("link set port3 down").exits(0)
	job.exits(0)

	u.equal(strings.Join(u.parts("remote"), "|"), strings.Join(u.parts("here"), "|"))
	if u.status("remote").Steps[1].Counters["mr.retries"] == 0 {
		t.Errorf("no task of the join ran again:\n%s", u.read("remote/_SUCCESS"))
	}
	u.equal(fmt.Sprint(strings.Count(log.said(), "Registered app ")), "1")
}
