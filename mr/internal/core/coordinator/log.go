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

// logEvent logs the exported fields of an event that are set. Ticks would drown all else.
func logEvent(log *slog.Logger, e event.Event) {
	if _, isTick := e.(schedule.Tick); isTick {
		return
	}
	var attrs []slog.Attr
	for field, value := range reflect.ValueOf(e).Fields() {
		name := strings.ToLower(field.Name)
		switch {
		case !field.IsExported() || value.IsZero() && name != "task": // The zero task is sample 0.
		case value.Kind() == reflect.Map:
			attrs = append(attrs, slog.Int(name, value.Len()))
		default:
			attrs = append(attrs, slog.String(name, fmt.Sprint(value)))
		}
	}
	log.LogAttrs(context.Background(), slog.LevelInfo, string(e.Type()), attrs...)
}
