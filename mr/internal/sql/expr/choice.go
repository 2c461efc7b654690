package expr

import "mapreduce/mr/internal/sql/vector"

// A choice computes an And, an Or, a Case or a Coalesce. Each of those goes through its arguments in order, and
// computes one only for the rows that the earlier ones have left open. So x <> 'n/a' AND x > 9 has no bad row.
type choice struct {
	parent *Program
	args   []*Program
	t      vector.Type
	out    *vector.Vector

	open, taken []int32 // indexes in out
	rows        []int32 // of the batch
}

func (p *Program) compileChoice(e *Expr) *result {
	out := p.newResult()
	c := &choice{parent: p, t: e.Type, out: out.Vector}
	for _, arg := range e.Args {
		c.args = append(c.args, Compile(p.env, arg))
	}
	choose := map[Op]func(){
		And: func() { c.logic(0) }, Or: func() { c.logic(1) }, Case: c.cases, Coalesce: c.coalesce,
	}[e.Op]
	p.steps = append(p.steps, func() {
		c.open = append(c.open[:0], vector.Range(0, p.n)...)
		choose()
	})
	return out
}

// run computes an argument for some indexes, of which there is at least one.
func (c *choice) run(arg *Program, indexes []int32) *vector.Vector {
	c.rows = c.rows[:0]
	for _, index := range indexes {
		c.rows = append(c.rows, c.parent.rowAt(int(index)))
	}
	v := arg.Run(c.parent.batch, c.rows)[0]
	c.parent.Faults = append(c.parent.Faults, arg.Faults...)
	return v
}

// logic computes an And, which 0 decides, or an Or, which 1 decides.
func (c *choice) logic(decisive int64) {
	truths := c.out.MakeInts(len(c.open), 0)
	for i := range truths {
		truths[i] = 1 - decisive
	}
	for i := 0; i < len(c.args) && len(c.open) > 0; i++ {
		v, open := c.run(c.args[i], c.open), c.open[:0]
		for j, index := range c.open {
			if v.IsNull(j) {
				c.out.SetNull(int(index))
			} else if v.Ints[j] == decisive {
				truths[index] = decisive
				c.out.SetMark(int(index), vector.Plain)
				continue
			}
			open = append(open, index)
		}
		c.open = open
	}
}

func (c *choice) cases() {
	c.out.MakeNulls(len(c.open), c.t)
	args := c.args
	for ; len(args) > 1 && len(c.open) > 0; args = args[2:] {
		holds, open := c.run(args[0], c.open), c.open[:0]
		c.taken = c.taken[:0]
		for j, index := range c.open {
			if holds.Ints[j] != 0 && !holds.IsNull(j) {
				c.taken = append(c.taken, index)
			} else {
				open = append(open, index)
			}
		}
		c.open = open
		if len(c.taken) > 0 {
			c.out.Scatter(c.run(args[1], c.taken), c.taken)
		}
	}
	if len(c.open) > 0 {
		c.out.Scatter(c.run(args[0], c.open), c.open)
	}
	c.out.Narrow()
}

func (c *choice) coalesce() {
	c.out.MakeNulls(len(c.open), c.t)
	for i := 0; i < len(c.args) && len(c.open) > 0; i++ {
		v, open := c.run(c.args[i], c.open), c.open[:0]
		c.out.Scatter(v, c.open)
		for j, mark := range v.Marks {
			if mark == vector.IsNull {
				open = append(open, c.open[j])
			}
		}
		c.open = open
	}
	c.out.Narrow()
}
