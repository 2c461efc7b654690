package e2e

import (
	"os"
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

// rulesMappers each run the code in lib/rules, a file whose name and first bytes do not say that it is code.
var rulesMappers = map[string]string{
	"sed -f lib/rules": "s/^/OLD/", "sed -flib/rules": "s/^/OLD/", "sed --file=lib/rules": "s/^/OLD/", "sed -nf lib/rules": "s/^/OLD/p",
	`bash -c "true; sed -f lib/rules"`: "s/^/OLD/", "cd lib && awk -f rules": `{ print "OLD" $0 }`,
	"sh lib/rules": "sed s/^/OLD/", "rules": "sed s/^/OLD/", `sh -c "rules | cat"`: "sed s/^/OLD/",
}

func TestCodeEditedDuringTheJobFailsIt(t *testing.T) {
	for mapper, code := range rulesMappers {
		t.Run(mapper, func(t *testing.T) {
			u := newUser(t, files{"in": "1\n2\n", "lib/rules": code + "\n"})
			u.env = append(u.env, "PATH="+u.path("lib")+":"+os.Getenv("PATH"))
			job := u.run("-workers", "1", "-split", "2", "-reduces", "0", "-mapper", "echo $$ >> gate; until [ -e go ]; do sleep 0.01; done; "+mapper, "in")
			u.noted("gate", 1)
			u.shell("sed s/OLD/NEW/ lib/rules > edited; touch -r lib/rules edited; cp -p edited lib/rules; touch go").exits(0)
			job.exits(1, "rules changed while the job ran")
		})
	}
}

func TestCodeEditedBetweenRunsStartsAfresh(t *testing.T) {
	for mapper, code := range rulesMappers {
		t.Run(mapper, func(t *testing.T) {
			u := newUser(t, files{"in": "1\n", "lib/rules": code + "\n"})
			u.env = append(u.env, "PATH="+u.path("lib")+":"+os.Getenv("PATH"))
			args := []string{"-stdout", "-reduces", "1", "-mapper", mapper, "-reducer", "ls -d mended >&2 && cut -f1", "in"}
			u.run(args...).exits(1)
			u.run(args...).exits(1, "resuming", "these files are unchanged", "lib/rules")
			u.shell("sed -i s/OLD/NEW/ lib/rules; mkdir mended").exits(0)
			u.equal(u.run(args...).exits(0, "code has changed").out, "NEW1\n")
		})
	}
}

func TestACommandMayChangeFilesThatAreNotItsCode(t *testing.T) {
	u := newUser(t, files{"in": "a\n", "log": "earlier\n", "stale": "x", "map": `tee -a "$1"` + "\n"})
	u.equal(u.printed("-mapper", "rm -f stale; sh map log", "in"), "a\n")
}
