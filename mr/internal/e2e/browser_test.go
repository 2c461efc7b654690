package e2e

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"
)

// A browser is one tab of a headless Chromium, driven over the pipes of its DevTools protocol.
type browser struct {
	u        *user
	requests *os.File
	replies  *bufio.Reader
	session  string
	calls    int
}

func (u *user) newBrowser() *browser {
	program, err := exec.LookPath("chromium")
	if err != nil {
		u.Skip(err)
	}
	theirIn, requests, inErr := os.Pipe()
	replies, theirOut, outErr := os.Pipe()
	cmd := exec.Command(program, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir="+u.temp+"/browser", "--remote-debugging-pipe")
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox")
	}
	cmd.ExtraFiles, cmd.SysProcAttr, cmd.Env = []*os.File{theirIn, theirOut}, &syscall.SysProcAttr{Setpgid: true}, append(cmd.Environ(), u.env...)
	u.check(errors.Join(inErr, outErr, cmd.Start(), theirIn.Close(), theirOut.Close(), replies.SetDeadline(time.Now().Add(4*patience))))
	u.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
		u.await("the browser's end", func() bool { return os.RemoveAll(u.temp+"/browser") == nil })
		u.check(errors.Join(requests.Close(), replies.Close()))
	})
	b := &browser{u: u, requests: requests, replies: bufio.NewReader(replies)}
	target := b.call("Target.createTarget", `{"url":"about:blank"}`).TargetID
	b.session = b.call("Target.attachToTarget", fmt.Sprintf(`{"targetId":%q,"flatten":true}`, target)).SessionID
	b.call("Runtime.enable", "{}")
	b.call("Emulation.setFocusEmulationEnabled", `{"enabled":true}`)
	return b
}

type browserReply struct {
	TargetID, SessionID, Data string
	Result                    struct{ Value string }
	ExceptionDetails          json.RawMessage
}

// call fails the test if the page throws or opens a dialog meanwhile.
func (b *browser) call(method, params string) browserReply {
	b.u.Helper()
	b.calls++
	session := ""
	if b.session != "" {
		session = fmt.Sprintf(`"sessionId":%q,`, b.session)
	}
	_, err := fmt.Fprintf(b.requests, `{%s"id":%d,"method":%q,"params":%s}`+"\x00", session, b.calls, method, params)
	for b.u.check(err); ; {
		text, err := b.replies.ReadBytes(0)
		b.u.check(err)
		var m struct {
			ID     int
			Method string
			Result browserReply
			Error  json.RawMessage
		}
		b.u.check(json.Unmarshal(text[:len(text)-1], &m))
		if m.Error != nil || m.Result.ExceptionDetails != nil || m.Method == "Runtime.exceptionThrown" {
			b.u.Fatalf("%s %s gave %s", method, params, text)
		}
		if m.ID == b.calls {
			return m.Result
		}
	}
}

// value returns that of a JavaScript expression, as text. $ finds an element.
func (b *browser) value(expression string) string {
	b.u.Helper()
	script, err := json.Marshal("{ const $ = s => document.querySelector(s); String(" + expression + ") }")
	b.u.check(err)
	return b.call("Runtime.evaluate", fmt.Sprintf(`{"expression":%s}`, script)).Result.Value
}

func (b *browser) await(condition string) {
	b.u.Helper()
	b.u.await(condition, func() bool { time.Sleep(50 * time.Millisecond); return b.value(condition) == "true" })
}

func (b *browser) open(url string) {
	b.call("Page.navigate", fmt.Sprintf(`{"url":%q}`, url))
	b.await(fmt.Sprintf(`location.href == %q && document.readyState == "complete"`, url))
}

func (b *browser) awaitState(state string) {
	b.await("$('h1 .state').textContent == " + strconv.Quote(state))
}

func (b *browser) text() string { return b.value("document.body.innerText") }

func (b *browser) resize(width int) {
	b.call("Emulation.setDeviceMetricsOverride", fmt.Sprintf(`{"width":%d,"height":800,"deviceScaleFactor":1,"mobile":false}`, width))
}

func (b *browser) tap(selector string) {
	place := b.value(fmt.Sprintf("($(%q).scrollIntoView({block: 'center'}), (r => `\"x\":${r.x + r.width/2},\"y\":${r.y + r.height/2}`)($(%[1]q).getBoundingClientRect()))", selector))
	for _, kind := range []string{"mousePressed", "mouseReleased"} {
		b.call("Input.dispatchMouseEvent", fmt.Sprintf(`{"type":%q,%s,"button":"left","clickCount":1}`, kind, place))
	}
}

func (b *browser) pressTab() {
	b.call("Input.dispatchKeyEvent", `{"type":"rawKeyDown","key":"Tab","code":"Tab","windowsVirtualKeyCode":9}`)
}

// details returns what the page shows of the bar that has the focus.
func (b *browser) details() string {
	return b.value(`getComputedStyle(document.activeElement, "::after").content`)
}
