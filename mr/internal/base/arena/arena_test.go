package arena

import (
	"strconv"
	"strings"
	"testing"
)

func TestStringsStayAsTheyWereSealed(t *testing.T) {
	textOf := func(i int) string { return strings.Repeat(strconv.Itoa(i), i%50) }
	var a Arena
	var sealed []string
	for i := range 2000 {
		sealed = append(sealed, a.Seal(append(a.Room(i%70), textOf(i)...))) // Some outgrow their room.
	}
	for i, text := range sealed {
		if text != textOf(i) {
			t.Fatalf("string %d became %q", i, text)
		}
	}
}
