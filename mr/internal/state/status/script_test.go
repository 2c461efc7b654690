package status

import (
	"os/exec"
	"strings"
	"testing"
)

// browser is as much of one as the script needs. By its clock, a page takes half a second to make.
const browser = `
let clock = 0, pages = 0, isDown = false;
const pace = {}, notice = { hidden: true };
const part = { dataset: { state: "running" }, children: [] };
part.querySelector = () => ({});
part.querySelectorAll = () => [pace];
const page = { title: "", activeElement: {}, querySelector: () => part, getElementById: () => notice };
const document = { ...page, addEventListener() {} };
const performance = { now: () => clock }, getSelection = () => ({}), setTimeout = () => {};
class DOMParser { parseFromString() { return page; } }
async function fetch(path) {
  if (isDown) throw new Error();
  if (path == "/") { pages++; clock += 500; }
  return { json: () => ({ state: "running" }), text: () => "" };
}
`

func TestTheScriptKeepsUpOnABusyMachineAndHidesAStaleEstimate(t *testing.T) {
	node, err := exec.LookPath("node")
	if err != nil {
		t.Skip("node is not installed")
	}
	command := exec.Command(node)
	command.Stdin = strings.NewReader("(async () => {" + browser + pageScript + `
		await refresh();
		clock = 3000;
		await refresh();
		isDown = true;
		await refresh();
		process.stdout.write(pages + " pages, hidden: " + pace.hidden);
	})()`)
	out, err := command.CombinedOutput()
	if err != nil || string(out) != "2 pages, hidden: true" {
		t.Errorf("got %q and %v", out, err)
	}
}
