package a11y

import (
	"regexp"
	"strconv"
	"strings"
)

// CellName returns the address of a sheet's cell, such as "B5", from its row and
// column, which count from 0.
func CellName(row, column int) string {
	letters := ""
	for n := column + 1; n > 0; n = (n - 1) / 26 {
		letters = string(rune('A'+(n-1)%26)) + letters
	}
	return letters + strconv.Itoa(row+1)
}

// ParseCell reverses CellName.
func ParseCell(name string) (row, column int, ok bool) {
	parts := regexp.MustCompile(`^([A-Z]{1,3})([1-9][0-9]{0,7})$`).FindStringSubmatch(strings.ToUpper(name))
	if parts == nil {
		return 0, 0, false
	}
	for _, letter := range parts[1] {
		column = 26*column + int(letter-'A') + 1
	}
	row, _ = strconv.Atoi(parts[2]) // the pattern allows only digits
	return row - 1, column - 1, true
}
