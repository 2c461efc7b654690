package value

// A Width says how much room some numbers need. The zero Width is that of no numbers.
type Width struct {
	HasExact, HasFloat bool `json:",omitempty"`
	// Whole and Scale count the most digits that an exact number has before its point and after it.
	Whole, Scale int `json:",omitempty"`
	// IsHuge says that the whole part of some exact number does not fit in an int64.
	IsHuge bool `json:",omitempty"`
}

// WidthOf returns the width of one number, with any zeros at the end of its fraction.
func WidthOf(n Number) Width {
	if n.IsNull() || n.IsFloat() {
		return Width{HasFloat: n.IsFloat()}
	}
	var room [MaxDigits + 2]byte
	digits := n
	digits.Scale = 0
	w := Width{HasExact: true, Scale: int(n.Scale)}
	w.Whole = max(len(digits.Abs().Append(room[:0]))-w.Scale, 0)
	const digitsOfInt64 = 19
	w.IsHuge = w.Whole > digitsOfInt64 || w.Whole == digitsOfInt64 && !n.Trim().IsSmall()
	return w
}

// With returns the width of the numbers of two widths together.
func (w Width) With(other Width) Width {
	return Width{
		HasExact: w.HasExact || other.HasExact, HasFloat: w.HasFloat || other.HasFloat,
		Whole: max(w.Whole, other.Whole), Scale: max(w.Scale, other.Scale), IsHuge: w.IsHuge || other.IsHuge,
	}
}
