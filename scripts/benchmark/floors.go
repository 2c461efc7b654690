package main

import (
	"strings"

	"mapreduce/mrapps"
)

// mapAlone returns a contestant that only reads the lines and calls an example's
// Map, on two cores, with an emit that does nothing. No engine can run that job faster.
func (b *bench) mapAlone(example, valueType, dir string) contestant {
	text, _ := mrapps.Source(example)
	text = strings.Replace(text, "package main\n", "package main\nimport (`bytes`; `os`; `sync`; `unsafe`)\n", 1)
	text = strings.Replace(text, "func main() {}", `var mapLine, discard = Map, func(string, `+valueType+`) {}
		func main() {
			var cores sync.WaitGroup
			for first := range 2 {
				cores.Go(func() {
					buf := make([]byte, 128<<10)
					for i := 1 + first; i < len(os.Args); i += 2 {
						file, _ := os.Open(os.Args[i])
						for held := 0; ; {
							n, _ := file.Read(buf[held:])
							if n == 0 {
								break
							}
							rest := buf[:held+n]
							for end := bytes.IndexByte(rest, '\n'); end >= 0; end = bytes.IndexByte(rest, '\n') {
								mapLine("", unsafe.String(&rest[0], end), discard)
								rest = rest[end+1:]
							}
							held = copy(buf, rest)
						}
					}
				})
			}
			cores.Wait()
		}`, 1)
	return contestant{name: "floor: its Map alone", command: append([]string{b.embed(source{example + "-alone", text})}, filesOf(dir)...)}
}

// copyTwice returns a contestant that moves bytes as a sort through files must: into temporary ones, and from those into synced outputs.
func (b *bench) copyTwice(name, dir string) contestant {
	program := b.embed(source{"copy-twice", `package main
		import ("fmt"; "io"; "os"; "sync")
		func must(err error) { if err != nil { panic(err) } }
		func each(step func(i int)) {
			var cores sync.WaitGroup
			for first := range 2 {
				cores.Go(func() { for i := 1 + first; i < len(os.Args); i += 2 { step(i) } })
			}
			cores.Wait()
		}
		func move(from, to string, syncs bool) {
			src, err := os.Open(from)
			must(err)
			dst, err := os.Create(to)
			must(err)
			_, err = io.CopyBuffer(struct{ io.Writer }{dst}, struct{ io.Reader }{src}, make([]byte, 256<<10))
			if must(err); syncs {
				must(dst.Sync())
			}
			must(src.Close())
			must(dst.Close())
		}
		func main() {
			each(func(i int) { move(os.Args[i], fmt.Sprint("temp", i), false) })
			each(func(i int) { move(fmt.Sprint("temp", i), fmt.Sprint("out", i), true) })
			each(func(i int) { must(os.Remove(fmt.Sprint("temp", i))) })
		}`})
	return contestant{name: name, command: append([]string{program}, filesOf(dir)...)}
}
