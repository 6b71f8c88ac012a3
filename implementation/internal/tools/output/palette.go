package output

// A Palette holds the escape sequences of Salt's colours. Without colour every one is empty.
type Palette struct {
	Red, LightRed         string
	Green, LightGreen     string
	Yellow, LightYellow   string
	Blue, LightBlue       string
	Magenta, LightMagenta string
	Cyan, LightCyan       string
	End                   string
}

// Palette returns the colours to use under these options.
func (o Options) Palette() Palette {
	if !o.Color {
		return Palette{}
	}
	return Palette{
		Red: "\x1b[0;31m", LightRed: "\x1b[0;1;31m",
		Green: "\x1b[0;32m", LightGreen: "\x1b[0;1;32m",
		Yellow: "\x1b[0;33m", LightYellow: "\x1b[0;1;33m",
		Blue: "\x1b[0;34m", LightBlue: "\x1b[0;1;34m",
		Magenta: "\x1b[0;35m", LightMagenta: "\x1b[0;1;35m",
		Cyan: "\x1b[0;36m", LightCyan: "\x1b[0;1;36m",
		End: "\x1b[0;0m",
	}
}
