package spark

import (
	"os"
	"time"

	"mapreduce/mr/internal/status"
)

// A history has the job's plan and its end. The attempts between are in Spark's own.
type history struct {
	model   *status.Model
	began   time.Time
	records []status.Record
	path    string // empty if it is not stored
}

func newHistory(outputDir string) *history {
	h := &history{model: status.NewModel(), began: time.Now()}
	h.note(status.Record{Began: &status.Began{Version: status.Version, Time: h.began, Output: outputDir}})
	return h
}

func (h *history) note(record status.Record) {
	record.At = time.Since(h.began)
	h.model.Apply(record)
	h.records = append(h.records, record)
}

func (h *history) save() error {
	if h.path == "" {
		return nil
	}
	var text []byte
	for _, record := range h.records {
		line, err := record.Encode()
		if err != nil {
			return err
		}
		text = append(text, line...)
	}
	return os.WriteFile(h.path, text, 0o666)
}
