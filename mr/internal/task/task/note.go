package task

import "cmp"

// A Note is something that the user should know about some input files, or about the job if Files is 0.
type Note struct {
	Text  string `json:"text"`
	Rows  int64  `json:"rows,omitempty"` // how many rows it concerns, if it counts any
	Files int    `json:"files"`
	First string `json:"first"`          // the name of the first file
	Last  string `json:"last,omitempty"` // and of the last, if there are several
	// Caution says that something was passed over or assumed.
	Caution bool `json:"caution,omitempty"`
}

// AddNote adds note to the notes from earlier input. If one of them has the same text, the two are merged.
func AddNote(notes []Note, note Note) []Note {
	const most = 100 // Texts that differ for each file must not swamp the summary, nor crowd out the cautions.
	alike := 0
	for i := range notes {
		if notes[i].Text == note.Text {
			notes[i].merge(note)
			return notes
		}
		if notes[i].Caution == note.Caution {
			alike++
		}
	}
	if alike == most {
		return notes
	}
	return append(notes, note)
}

func (n *Note) merge(later Note) {
	n.Rows += later.Rows
	n.Files += later.Files
	if later.Rows > 0 && cmp.Or(n.Last, n.First) == later.First {
		n.Files-- // Two pieces of one file have each counted their own rows.
	}
	if n.Files > 1 {
		n.Last = cmp.Or(later.Last, later.First)
	}
}
