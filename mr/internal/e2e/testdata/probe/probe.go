// Probe counts lines, and obeys those that are orders, such as "map once exit".
// An order starts with the function that obeys it. A second word "once" limits
// it to the first attempt that gets there. Files in the current folder tell a
// test what has happened, and let it steer.
package main

import (
	"errors"
	"fmt"
	"iter"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"time"
)

var count func(string, int64)

func Setup(params map[string]string, counter func(string, int64)) error {
	count = counter
	if cause, given := params["fail"]; given {
		return errors.New(cause)
	}
	return nil
}

func Map(filename, line string, emit func(string, int64)) {
	count("lines", 1)
	if unquoted, err := strconv.Unquote(line); err == nil {
		line = unquoted
	}
	emit(line, 1)
	if order, found := strings.CutPrefix(line, "map "); found {
		obey(order, emit)
	}
}

func Reduce(key string, values iter.Seq[int64], emit func(string)) {
	count("keys", 1)
	if order, found := strings.CutPrefix(key, "reduce "); found {
		obey(order, nil)
	}
	var sum int64
	for n := range values {
		sum += n
	}
	emit(strconv.FormatInt(sum, 10))
}

func obey(order string, emit func(string, int64)) {
	if rest, once := strings.CutPrefix(order, "once "); once {
		if order = rest; os.Mkdir("once "+order, 0o777) != nil {
			return
		}
	}
	switch verb, operand, _ := strings.Cut(order, " "); verb {
	case "panic":
		explode(operand)
	case "exit":
		os.Exit(3)
	case "crash":
		go explode(operand)
		time.Sleep(time.Hour)
	case "overflow":
		debug.SetMaxStack(64 << 10)
		obey(order, emit)
	case "goexit":
		runtime.Goexit()
	case "print":
		fmt.Println(operand)
	case "sleep":
		pause, _ := time.ParseDuration(operand)
		time.Sleep(pause)
	case "random":
		emit(fmt.Sprint("drawn ", time.Now().UnixNano()), 1)
	case "note": // adds this process's id to a file
		note(operand)
	case "wait": // does the same, then waits for that name with ".go"
		for note(operand); ; time.Sleep(2 * time.Millisecond) {
			if _, err := os.Stat(operand + ".go"); err == nil {
				return
			}
		}
	}
}

func explode(cause string) { panic(cause) }

func note(path string) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err == nil {
		_, err = fmt.Fprintln(file, os.Getpid())
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		panic(err)
	}
}
