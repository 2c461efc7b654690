package e2e

import (
	"testing"
)

func TestNothingIsDeletedThroughALinkOrThatTheJobDidNotMake(t *testing.T) {
	// Some of these names are just what a job would call its own files.
	precious := files{"mine/notes": "x", "mine/summary": "x", "mine/mr-0-0123abcd-1": "x", "mine/spool/input-1": "x"}
	for _, link := range []string{".mr-job/scratch", ".mr-job/scratch/spool", ".mr-job/staged", ".mr-job"} {
		t.Run(link, func(t *testing.T) {
			u := newUser(t, precious)
			u.write(files{"in": "a\n"})
			u.run("-o", "o", "-mapper", "false", "in").exits(1)
			u.shell("rm -rf o/" + link + "; ln -s $PWD/mine o/" + link).exits(0)
			u.shell("mr run -o o -scratch other -mapper cat in || true; mr run -o o -overwrite -mapper cat in || true").exits(0)
			for name, text := range precious {
				u.equal(u.read(name), text)
			}
		})
	}
	t.Run("strangers", func(t *testing.T) {
		strangers := files{"o/.mr-job/scratch/notes": "x", "o/.mr-job/staged/keep/me": "x", "o/.mr-job/scratch.old/notes": "x"}
		u := newUser(t, strangers)
		u.write(files{"in": "a\n"})
		u.equal(u.printed("-o", "o", "-mapper", "cat", "in"), "a\n")
		for name, text := range strangers {
			u.equal(u.read(name), text)
		}
		u.absent("o/.mr-job/scratch/mr-*")
	})
}
