package documents

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// numberFormat is what a cell's format says about the meaning of its number. How it
// looks, with its rounding, separators and currency, is left out: the value is exact.
type numberFormat struct {
	date, clock, duration, percent bool

	// digits is the width of a code such as 00000, which keeps a postcode's zeros.
	digits int
}

// readFormats returns the format of each cell style, or none if the part cannot be read.
func (o *office) readFormats(part string) (formats []numberFormat) {
	type entry struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	var styles struct {
		Custom []entry `xml:"numFmts>numFmt"`
		Cells  []entry `xml:"cellXfs>xf"`
	}
	_ = o.decode(part, &styles)
	custom := map[int]numberFormat{}
	for _, each := range styles.Custom {
		custom[each.ID] = parseFormat(each.Code)
	}
	for _, each := range styles.Cells {
		format, ok := custom[each.ID]
		if !ok {
			format = builtInFormat(each.ID)
		}
		formats = append(formats, format)
	}
	return formats
}

// builtInFormat follows ECMA-376 part 1, 18.8.30. From 27 to 36 and 50 to 58 they are East Asian.
func builtInFormat(id int) numberFormat {
	switch id {
	case 9, 10:
		return numberFormat{percent: true}
	case 14, 15, 16, 17, 22, 27, 28, 29, 30, 31, 36, 50, 51, 52, 53, 54, 57, 58:
		return numberFormat{date: true}
	case 18, 19, 20, 21, 32, 33, 34, 35, 45, 47, 55, 56:
		return numberFormat{clock: true}
	case 46:
		return numberFormat{duration: true}
	}
	return numberFormat{}
}

// formatLiterals are the parts of a format's code that say nothing of the number:
// quoted and escaped text, padding, and colours, conditions and locales in brackets.
var formatLiterals = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|general`) })

func parseFormat(code string) numberFormat {
	code = strings.ToLower(code)
	if strings.Contains(code, "[h") || strings.Contains(code, "[m]") || strings.Contains(code, "[mm]") || strings.Contains(code, "[s") {
		return numberFormat{duration: true}
	}
	code, _, _ = strings.Cut(formatLiterals().ReplaceAllString(code, ""), ";")
	switch {
	case strings.ContainsAny(code, "yd"):
		return numberFormat{date: true}
	case strings.ContainsAny(code, "hs"):
		return numberFormat{clock: true}
	case strings.Contains(code, "m"): // alone, it is a month
		return numberFormat{date: true}
	case strings.Trim(code, "0") == "":
		return numberFormat{digits: min(len(code), 30)}
	}
	return numberFormat{percent: strings.Contains(code, "%")}
}

func (f numberFormat) apply(stored string, from1904 bool) string {
	const lastDay = 2958465 // 9999-12-31
	n, err := strconv.ParseFloat(stored, 64)
	switch {
	case err != nil:
		return stored
	case (f.date || f.clock || f.duration) && n >= 0 && n < lastDay+1:
		return f.asTime(n, from1904)
	case f.percent:
		return decimal(100*n) + "%"
	case n >= 0 && n == math.Trunc(n) && !strings.ContainsAny(stored, ".eE"):
		return strings.Repeat("0", max(0, f.digits-len(stored))) + stored
	}
	return decimal(n)
}

// decimal gives the 15 digits that Excel works with, so that 0.1+0.2 is 0.3.
func decimal(n float64) string { return strconv.FormatFloat(n, 'g', 15, 64) }

// asTime takes a number of days, and gives it as ISO 8601 does.
func (f numberFormat) asTime(days float64, from1904 bool) string {
	const secondsPerDay = 24 * 60 * 60
	seconds := int64(math.Round(days * secondsPerDay))
	if f.duration || (f.clock && days < 1) {
		return fmt.Sprintf("%02d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
	}
	epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	switch {
	case from1904:
		epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	case days < 60: // Excel has a 29 February in 1900
		epoch = epoch.AddDate(0, 0, 1)
	}
	moment := time.Unix(epoch.Unix()+seconds, 0).UTC()
	if seconds%secondsPerDay == 0 {
		return moment.Format(time.DateOnly)
	}
	return moment.Format(time.DateTime)
}
