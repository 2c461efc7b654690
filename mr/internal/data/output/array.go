package output

import (
	"bufio"
	"bytes"
	"io"
)

// WriteArray writes one JSON array, whose elements are the lines of JSON that write gives.
func WriteArray(w io.Writer, write func(io.Writer) error) error {
	a := &arrayWriter{out: bufio.NewWriterSize(w, 64<<10), due: arrayStart}
	if err := write(a); err != nil {
		return err
	}
	end := "\n]\n"
	if a.due == arrayStart {
		end = "[]\n"
	}
	_, _ = a.out.WriteString(end) // Flush returns any error.
	return a.out.Flush()
}

const arrayStart = "[\n"

type arrayWriter struct {
	out *bufio.Writer
	due string // what must come before any more text
}

func (a *arrayWriter) Write(text []byte) (int, error) {
	for line := range bytes.Lines(text) {
		line, isEnded := bytes.CutSuffix(line, []byte("\n"))
		_, _ = a.out.WriteString(a.due) // The next write returns any error.
		if _, err := a.out.Write(line); err != nil {
			return 0, err
		}
		a.due = ""
		if isEnded {
			a.due = ",\n"
		}
	}
	return len(text), nil
}
