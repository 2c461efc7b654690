package main

import (
	"bufio"
	"errors"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// A dataset is generated input. The same fields give the same bytes.
type dataset struct {
	Kind  string
	MiB   int
	Files int
	Seed  uint64
	Gzip  bool
}

// A shape returns a function that appends one line, without its end.
type shape func(*rand.Rand) func(line []byte) []byte

var shapes = map[string]shape{
	"text": prose, "logs": accessLog, "records": records, "table": table, "events": events,
	"logfmt": logfmt, "syslog": syslog,
}

const tableHeader = "id1,id2,id3,id4,id5,id6,v1,v2,v3\n"

var headers = map[string]string{"table": tableHeader}

func (d dataset) name() string {
	if d.Gzip {
		d.Kind = "gzipped-" + d.Kind
	}
	return fmt.Sprintf("%s-%dMiB-in-%d-seed%d", d.Kind, d.MiB, d.Files, d.Seed)
}

func (d dataset) write(dir string) error {
	partial := dir + ".partial"
	if err := errors.Join(os.RemoveAll(partial), os.MkdirAll(partial, 0o777)); err != nil {
		return err
	}
	appendLine := shapes[d.Kind](rand.New(rand.NewPCG(d.Seed, d.Seed)))
	for i := range d.Files {
		file, err := os.Create(filepath.Join(partial, fmt.Sprintf("%05d.txt", i)))
		if err != nil {
			return err
		}
		out := bufio.NewWriterSize(file, 1<<20)
		_, err = out.WriteString(headers[d.Kind])
		for left := max(d.MiB<<20/d.Files, 1); left > 0 && err == nil; {
			var n int
			n, err = out.Write(append(appendLine(out.AvailableBuffer()), '\n'))
			left -= n
		}
		if err := errors.Join(err, out.Flush(), file.Close()); err != nil {
			return err
		}
	}
	if d.Gzip { // The program, since its choice of matches is what real logs have.
		if said, err := exec.Command("gzip", "-6", "-r", partial).CombinedOutput(); err != nil {
			return fmt.Errorf("gzip: %w\n%s", err, said)
		}
	}
	return os.Rename(partial, dir)
}

// prose has a million words in a Zipf distribution. Frequent words are short,
// one word in fifty has a letter outside ASCII, and one in ten is followed by punctuation.
func prose(r *rand.Rand) func([]byte) []byte {
	foreign := []rune("åçíöдπ")
	vocabulary := make([]string, 1<<20)
	for rank := range vocabulary {
		letters := make([]rune, 2+r.IntN(3)+(bits.Len(uint(rank/31))+2)/3)
		for i := range letters {
			letters[i] = 'a' + r.Int32N(26)
		}
		if r.Float64() < 0.02 {
			letters[r.IntN(len(letters))] = foreign[r.IntN(len(foreign))]
		}
		vocabulary[rank] = string(letters)
	}
	ranks := rand.NewZipf(r, 1.15, 2, uint64(len(vocabulary)-1))
	return func(line []byte) []byte {
		for {
			line = append(line, vocabulary[ranks.Uint64()]...)
			if mark := r.IntN(10 * len(punctuation)); mark < len(punctuation) {
				line = append(line, punctuation[mark])
			}
			if len(line) >= 69 {
				return line
			}
			line = append(line, ' ')
		}
	}
}

const punctuation = ".,!;"

// accessLog is in the Common Log Format, with 131,072 clients in a Zipf distribution.
func accessLog(r *rand.Rand) func([]byte) []byte {
	clients, pages := rand.NewZipf(r, 1.05, 50, 1<<17-1), rand.NewZipf(r, 1.2, 2, 50_000)
	day := time.Date(2026, time.January, 2, 0, 0, 0, 0, time.UTC)
	return func(line []byte) []byte {
		client, status := clients.Uint64(), 200
		if r.IntN(3) == 0 {
			status = []int{206, 404, 503}[r.IntN(3)]
		}
		line = fmt.Appendf(line, "198.%d.%d.%d - - [", 18+client>>16, byte(client>>8), byte(client))
		line = day.Add(time.Duration(r.Int64N(int64(24*time.Hour)))).AppendFormat(line, "02/Jan/2006:15:04:05 -0700")
		line = fmt.Appendf(line, `] "GET /products/%d/about.html HTTP/1.1" %d `, pages.Uint64(), status)
		return strconv.AppendInt(line, 200+r.Int64N(50_000), 10)
	}
}

// records are 100 bytes: a random key of 10, a space, and a random payload.
func records(r *rand.Rand) func([]byte) []byte {
	const symbols = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
	random := func(line []byte, n int) []byte {
		var word uint64
		for i := range n {
			if i%10 == 0 {
				word = r.Uint64()
			}
			line, word = append(line, symbols[word%64]), word/64
		}
		return line
	}
	return func(line []byte) []byte { return random(append(random(line, 10), ' '), 88) }
}

// table has the columns of the H2O.ai group-by benchmark at ten million rows: ids
// of 100 values or of 100,000, as text and as numbers, then two small integers and a decimal.
func table(r *rand.Rand) func([]byte) []byte {
	return func(line []byte) []byte {
		small, large := func() int { return r.IntN(100) + 1 }, func() int { return r.IntN(100_000) + 1 }
		line = fmt.Appendf(line, "id%03d,id%03d,id%010d,%d,%d,%d,", small(), small(), large(), small(), small(), large())
		return fmt.Appendf(line, "%d,%d,%.6f", r.IntN(5)+1, r.IntN(15)+1, float64(r.IntN(100_000_000))/1e6)
	}
}

func pick(r *rand.Rand, choices ...string) string { return choices[r.IntN(len(choices))] }

func someTime(r *rand.Rand) time.Time {
	return time.Date(2026, time.January, 1, 0, 0, r.IntN(30*86400), 0, time.UTC)
}

// logfmt has lines of about 130 bytes, with a quoted message.
func logfmt(r *rand.Rand) func([]byte) []byte {
	return func(line []byte) []byte {
		return fmt.Appendf(line, `time=%s level=%s service=%s msg=%q path=/shelf/%d ms=%d trace=%016x`,
			someTime(r).Format(time.RFC3339), pick(r, "info", "info", "info", "debug", "warn", "error"),
			pick(r, "cart", "search", "stock"), pick(r, "request served", "cache was cold", "upstream is slow"),
			r.IntN(50_000), r.IntN(2000), r.Uint64())
	}
}

// syslog is rsyslog's traditional file format, which has no level.
func syslog(r *rand.Rand) func([]byte) []byte {
	return func(line []byte) []byte {
		return fmt.Appendf(line, "%s host%d %s[%d]: connection from 198.18.%d.%d port %d was %s", someTime(r).Format(time.Stamp),
			r.IntN(20), pick(r, "sshd", "cron", "postfix/smtpd", "named"), r.IntN(60_000), r.IntN(256), r.IntN(256),
			r.IntN(60_000), pick(r, "accepted", "closed by its peer", "refused"))
	}
}

// events are JSON Lines of about 190 bytes, with a nested object, an array, escapes, and a field that most lack.
func events(r *rand.Rand) func([]byte) []byte {
	oneOf := func(choices string) string {
		all := strings.Split(choices, "|")
		return all[r.IntN(len(all))]
	}
	visitors, start := rand.NewZipf(r, 1.05, 200, 500_000), time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)
	return func(line []byte) []byte {
		at := start.Add(time.Duration(r.IntN(30*86400)) * time.Second).Format(time.RFC3339)
		line = fmt.Appendf(line, `{"id":"%016x","time":%q,"type":%q,`, r.Uint64(), at, oneOf("open|open|open|open|lookup|save|checkout"))
		line = fmt.Appendf(line, `"user":{"id":%d,"country":%q,"mobile":%s},`, visitors.Uint64(), oneOf("AU|CL|CL|EG|ES|FI|ID|ID|MX|NG|PL|PL|PL|VN"), oneOf("true|false"))
		line = fmt.Appendf(line, `"page":"/shelf/%d","search":"%s",`, r.IntN(50_000), oneOf(`|||wool socks|9\" pan|cr\u00e8me bowl|blåbær tea`))
		if line = fmt.Appendf(line, `"tags":["g%d","g%d"],"ms":%d`, r.IntN(40), r.IntN(40), r.IntN(2000)+5); r.IntN(7) == 0 {
			line = fmt.Appendf(line, `,"amount":%.2f`, 300*r.Float64())
		}
		return append(line, '}')
	}
}
