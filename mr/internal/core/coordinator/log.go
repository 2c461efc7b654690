package coordinator

import (
	"context"
	"fmt"
	"log/slog"
	"reflect"
	"strings"

	"mapreduce/mr/event"
	"mapreduce/mr/internal/core/schedule"
)

// logEvent logs the exported fields of an event that are set. It leaves out ticks, which would flood the log.
func logEvent(log *slog.Logger, e event.Event) {
	if _, isTick := e.(schedule.Tick); isTick {
		return
	}
	var attrs []slog.Attr
	for field, value := range reflect.ValueOf(e).Fields() {
		name := strings.ToLower(field.Name)
		isUnset := value.IsZero() && name != "task" // A zero TaskID is a real task: sample 0.
		if !field.IsExported() || isUnset {
			continue
		}
		if value.Kind() == reflect.Map {
			attrs = append(attrs, slog.Int(name, value.Len()))
		} else {
			attrs = append(attrs, slog.String(name, fmt.Sprint(value)))
		}
	}
	log.LogAttrs(context.Background(), slog.LevelInfo, string(e.Type()), attrs...)
}
