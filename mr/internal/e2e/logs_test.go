package e2e

import (
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"
)

// privateSocket returns a path for a socket. One in the test's own folder could be too long.
func (u *user) privateSocket() string {
	dir, err := os.MkdirTemp("", "mr-")
	u.check(err)
	u.Cleanup(func() { u.check(os.RemoveAll(dir)) })
	return dir + "/socket"
}

// connect waits until a server that was just started listens.
func (u *user) connect(network, socket string) (conn net.Conn) {
	u.await("the server", func() bool {
		var err error
		conn, err = net.Dial(network, socket)
		return err == nil
	})
	return conn
}

func (u *user) columns(names string, args ...string) string {
	u.Helper()
	last := len(args) - 1
	flags := append([]string{"-split", "100", "-param", "show=" + names}, args[:last]...)
	return u.printed(append(flags, testJob("alike"), args[last])...)
}

func TestLogsThatNginxWrites(t *testing.T) {
	need(t, "nginx")
	const timed = `log_format timed '$remote_addr - $remote_user [$time_local] "$request" '
		'$status $body_bytes_sent "$http_referer" "$http_user_agent" rt=$request_time $host$uri';`
	u := newUser(t, nil)
	socket := u.privateSocket()
	u.write(files{"nginx.conf": `daemon off; master_process off; pid nginx.pid; error_log error.log; events {}
		http {
			client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
			` + timed + `
			access_log combined.log combined; access_log timed.log timed;
			server { listen unix:` + socket + `; root none; location /ok { return 200 "fine"; } }
		}`})
	server := u.start("nginx", "-p", u.dir, "-c", "nginx.conf", "-e", "error.log")
	for _, request := range []string{
		"GET /ok?a=1 HTTP/1.0\r\nHost: shop.test\r\nUser-Agent: say \"é\" 200 \\\r\n\r\n",
		"GET /gone HTTP/1.0\r\nHost: shop.test\r\nAuthorization: Basic dHdvIHdvcmRzOng=\r\n\r\n",
		"GET /lost HTTP/1.0\r\nHost: shop.test\r\n\r\n",
		"\x16\x03\x01 \r\n\r\n",
	} {
		conn := u.connect("unix", socket)
		_, err := io.WriteString(conn, request)
		u.check(err)
		_, err = io.Copy(io.Discard, conn)
		u.check(err)
		u.check(conn.Close())
	}
	// nginx logs a bad request only after it has seen the client leave.
	u.await("the last line", func() bool { return strings.Count(u.readIfThere("timed.log"), "\n") == 4 })
	server.signal(syscall.SIGQUIT).exits(0)

	const hits = "200;/ok;;say \"é\" 200 \\ 1\n400;;; 1\n404;/gone;two words; 1\n404;/lost;; 1\n"
	u.equal(u.columns("status,path,user,agent", "combined.log"), hits)
	u.equal(u.columns("status,path,user,agent", "timed.log"), hits)
	u.equal(u.columns("status,uri,remote_user,http_user_agent", "-layout", timed, "timed.log"), hits)
	for line := range strings.Lines(u.columns("time_local,request_time", "-layout", timed, "timed.log")) {
		logged, rest, _ := strings.Cut(line, ";")
		var seconds float64
		_, err := time.Parse(time.RFC3339, logged)
		u.check(err)
		_, err = fmt.Sscanf(rest, "%f ", &seconds)
		u.check(err)
	}
	u.equal(u.columns("none", "error.log"), " 2\n")
	u.contains(u.ok("mr", "status").out, "error.log: read as lines")
	u.run("-o", "bad", "-layout", timed, testJob("alike"), "combined.log").
		exits(1, "none of its lines matches -layout", `^ want http_user_agent and then "\" rt="`)
}

func TestLogsThatRsyslogWrites(t *testing.T) {
	need(t, "rsyslogd")
	u := newUser(t, nil)
	socket := u.privateSocket()
	config := `module(load="imuxsock" SysSock.Use="off")
		input(type="imuxsock" Socket="` + socket + `" HostName="box")` + "\n"
	formats := []string{"TraditionalFileFormat", "FileFormat", "SyslogProtocol23Format"}
	for _, format := range formats {
		config += fmt.Sprintf("action(type=\"omfile\" file=%q template=\"RSYSLOG_%s\")\n", u.path(format), format)
	}
	u.write(files{"rsyslog.conf": config})
	server := u.start("rsyslogd", "-n", "-i", u.path("pid"), "-f", u.path("rsyslog.conf"))
	conn := u.connect("unixgram", socket)
	before := time.Now().Truncate(time.Second)
	for _, message := range []string{"<38>sshd[71]: refused, again", "<131>shop/pay: a\rb", "<30>cron[9]: last"} {
		_, err := io.WriteString(conn, message)
		u.check(err)
	}
	u.check(conn.Close())
	u.await("the last message", func() bool {
		text, _ := os.ReadFile(u.path(formats[0])) // It is not there at first.
		return strings.Contains(string(text), "last")
	})
	server.signal(syscall.SIGTERM).exits(0)

	for _, format := range formats[:2] {
		u.equal(u.columns("host,program,pid,message", format),
			"box;cron;9;last 1\nbox;shop/pay;;a#015b 1\nbox;sshd;71;refused, again 1\n")
	}
	u.equal(u.columns("host,pid,facility,severity", formats[2]),
		"box;71;auth;info 1\nbox;9;daemon;info 1\nbox;;local0;err 1\n")
	for _, format := range formats {
		logged, _, _ := strings.Cut(u.columns("time", format), " ")
		at, err := time.Parse(time.RFC3339, logged)
		if err != nil { // It has no zone.
			at, err = time.ParseInLocation("2006-01-02T15:04:05", logged, time.Local)
		}
		if u.check(err); at.Before(before) || at.After(time.Now()) {
			t.Errorf("%s has the time %s", format, logged)
		}
	}
}

// Whatever is appended to one of these may belong to a record, or depend on a line, that an earlier run has read.
// An update runs at each bar.
func TestUpdatesOfLogsThatGrowByHalfLines(t *testing.T) {
	const at = "2026-01-05T10:00:00Z "
	for name, c := range map[string]struct {
		text  string
		flags []string
	}{
		"kubernetes": {at + "stdout P 10:00:00 a\n" + at + "stderr F 10:00:01 b\n|" + at + "stdout F c\n" + at + "std|err F  d\n" +
			at + "stdout F 10:00:02 e\n|" + at + "stdout F  f\n", []string{"-multiline"}},
		"trace": {"10:00:00 no\n at| a\n at b\n10:00:01 yes\n| at c\n", []string{"-multiline", "-layout", "$clock $message"}},
		"w3c":   {"#Fields: a b\n1 2\n3 4\n#Fields: b| c\n5 6\n|7 8\n", nil},
		"json":  {"{\n\"a\": 1\n}\n{\n\"a\":| 2\n}\n|{\n\"b\": 3\n}\n", []string{"-in", "json"}},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, files{"logs/a": ""})
			args := append(c.flags, "-split", "20", "-reduces", "1", testJob("alike"))
			for part := range strings.SplitSeq(c.text, "|") {
				u.appendTo("logs/a", part)
				u.run(append(append([]string{"-update", "-o", "kept"}, args...), "logs")...).exits(0)
			}
			u.mapped(0, "run", args...)
		})
	}
}

func TestAnUpdateOfSyslogOnAnotherDayMapsOnlyWhatIsNew(t *testing.T) {
	const old, added = "Dec 31 23:00:00 box a: x\n", "Jan  3 01:00:00 box a: y\n"
	u := newUser(t, files{"logs/syslog": old})
	args := []string{"-param", "show=time", "-reduces", "1", testJob("alike")}
	u.shell("touch -d 2026-01-01 logs/syslog").exits(0)
	u.contains(u.mapped(len(old), "run", args...), "taking it to start in 2025")
	u.appendTo("logs/syslog", added)
	u.shell("touch -d 2026-01-04 logs/syslog").exits(0)
	u.mapped(len(added), "run", args...)
	u.equal(u.result("kept"), "2025-12-31T23:00:00 1\n2026-01-03T01:00:00 1\n")
}

func TestSparkInOneJVMReadsLogs(t *testing.T) {
	u := newSlowSparkUser(t)
	const at = "2026-01-05T10:00:00Z "
	u.write(files{
		"logs/syslog": "Dec 31 23:00:00 box a: x\nJan  1 01:00:00 box a: y\n",
		"logs/array":  "[" + strings.Repeat(`{"a":1},`, 500) + "{}]",
		"logs/w3c":    "#Fields: a\n" + strings.Repeat("1\n", 1000) + "#Fields: b\n2\n",
		"pod":         strings.Repeat(at+"stdout P 10:00:00 a\n"+at+"stderr F 10:00:01 b\n"+at+"stdout F c\n"+at+"stdout F  d\n", 50),
	})
	u.shell("touch -d 2020-01-02 logs/syslog").exits(0)
	for _, args := range [][]string{
		{"-split", "1K", "-reduces", "2", "-sorted", testJob("alike"), "logs"},
		{"-split", "1K", "-reduces", "2", "-multiline", "-layout", "$clock $message", testJob("alike"), "pod"},
	} {
		u.onSpark("local[2]", args...).exits(0)
		u.sparkEqualsLocal(args...)
	}
}

func TestTheCookbookForLogs(t *testing.T) {
	u := newUser(t, nil)
	u.check(os.Symlink(repository+"/main", u.path("main")))
	u.follow("logs.md", 11)
	if u.status("daily.csv").Reused.Bytes == 0 {
		t.Error("the second night mapped the rotated file again")
	}
}
