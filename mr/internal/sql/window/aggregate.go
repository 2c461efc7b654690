package window

import (
	"errors"

	"mapreduce/mr/internal/base/sys"
	"mapreduce/mr/internal/sql/aggregate"
	"mapreduce/mr/internal/sql/rows"
	"mapreduce/mr/internal/sql/vector"
)

func (s setting) newAggregator(c *Call) (computer, error) {
	function := aggregate.Lookup(c.Name)
	var repeats *links
	if c.Distinct && !function.IgnoresRepeats {
		var err error
		repeats, err = s.part("links", 2).findLinks(c)
		if err != nil {
			return nil, err
		}
		if c.Name == "count" {
			return s.newDistinctCounter(c, repeats), nil
		}
	}
	if partials := c.NewPartials(s.Zone); partials != nil {
		return s.newSlider(c, partials, repeats), nil
	}
	collector, err := c.NewCollector(s.part("values", 2).Env)
	if err != nil {
		return nil, errors.Join(err, repeats.close())
	}
	return &gatherer{
		collector: collector, framer: s.newFramer(c.Frame), feed: s.newFeed(c, collector.Load), repeats: repeats,
		decoder: rows.NewDecoder([]vector.Type{function.ResultType(c.Types)}, []int{0}), cell: []byte(rows.Null),
	}, nil
}

// A gatherer computes an aggregate that needs all the values of its frame, such as median. Each frame that differs
// from the one before costs as much as its size.
type gatherer struct {
	collector *aggregate.Collector
	framer    *framer
	feed      *feed
	repeats   *links // nil without DISTINCT
	held      span   // the frame whose rows the collector has
	cell      []byte // its result

	decoder *rows.Decoder
	text    []byte
	places  []int32 // for each row, the index of its result in text
	out     vector.Vector
}

func (g *gatherer) close() error { return errors.Join(g.collector.Close(), g.repeats.close()) }

func (g *gatherer) compute(b *batch, first int) (*vector.Vector, error) {
	frames := g.framer.find(b, first)
	g.feed.use(b, first)
	g.text, g.places = g.text[:0], g.places[:0]
	cells := 0
	for _, frame := range frames {
		if cells == 0 || frame != g.held {
			if len(g.text) > g.feed.blockSize {
				break
			}
			if err := g.moveTo(frame); err != nil {
				return nil, err
			}
			g.text = append(g.text, g.cell...)
			cells++
		}
		g.places = append(g.places, int32(cells-1))
	}
	g.out.Gather(g.decoder.Decode(sys.String(g.text)).Columns[0], g.places)
	return &g.out, g.repeats.err()
}

func (g *gatherer) moveTo(frame span) error {
	if frame == g.held {
		return nil
	}
	if frame.start != g.held.start || frame.end < g.held.end {
		g.held.end = frame.start
		if err := g.collector.Clear(); err != nil {
			return err
		}
	}
	for index := g.held.end; index < frame.end; index++ {
		if err := g.feed.reach(index, frame.end); err != nil {
			return err
		}
		row := index - g.feed.block.start
		if !g.feed.passes(row) || g.repeats.isRepeat(index, frame.start) {
			continue
		}
		if err := g.collector.Add(row); err != nil {
			return err
		}
	}
	cell, err := g.collector.Result()
	if err != nil {
		return err
	}
	g.held, g.cell = frame, append(g.cell[:0], cell...)
	return g.feed.meter.Step()
}
