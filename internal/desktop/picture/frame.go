// Package picture scales, compares and encodes captured pixels. It knows
// nothing of where they come from.
package picture

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"math"
	"runtime"
	"sync"
)

// Model providers shrink a larger picture without saying so, which would
// shift every coordinate that a model reads from it.
const (
	MaxSide   = 1568
	MaxPixels = 1456 * 819
)

// Frame is pixels as every system captures them: four bytes each, in the
// order blue, green, red, unused.
type Frame struct {
	Pix    []byte
	Stride int
	Size   image.Point
}

// NewFrame returns a black frame.
func NewFrame(size image.Point) Frame {
	return Frame{Pix: make([]byte, 4*size.X*size.Y), Stride: 4 * size.X, Size: size}
}

// FromImage converts a decoded picture.
func FromImage(source image.Image) Frame {
	f := NewFrame(source.Bounds().Size())
	into := &image.RGBA{Pix: f.Pix, Stride: f.Stride, Rect: image.Rectangle{Max: f.Size}}
	draw.Draw(into, into.Rect, source, source.Bounds().Min, draw.Src)
	f.SwapRedBlue()
	return f
}

// SwapRedBlue reorders pixels that were captured red first.
func (f Frame) SwapRedBlue() {
	for y := range f.Size.Y {
		for row := f.Row(y); len(row) >= 4; row = row[4:] {
			row[0], row[2] = row[2], row[0]
		}
	}
}

// From30Bits converts a pixel of ten bits a colour.
func From30Bits(p uint32) uint32 { return p>>6&0xff0000 | p>>4&0xff00 | p>>2&0xff }

// Row returns one line's bytes.
func (f Frame) Row(y int) []byte { return f.Pix[y*f.Stride:][:4*f.Size.X] }

// At returns one pixel.
func (f Frame) At(p image.Point) color.RGBA {
	pixel := f.Row(p.Y)[4*p.X:]
	return color.RGBA{R: pixel[2], G: pixel[1], B: pixel[0], A: 255}
}

// Commonest estimates the background's colour, from a sample of the pixels.
func (f Frame) Commonest() (commonest color.RGBA) {
	const step = 16
	counts := map[color.RGBA]int{}
	for y := 0; y < f.Size.Y; y += step {
		for x := 0; x < f.Size.X; x += step {
			c := f.At(image.Pt(x, y))
			counts[c]++
			if counts[c] > counts[commonest] {
				commonest = c
			}
		}
	}
	return commonest
}

// Fill gives every pixel one colour.
func (f Frame) Fill(c color.RGBA) {
	row := bytes.Repeat([]byte{c.B, c.G, c.R, 255}, f.Size.X)
	for y := range f.Size.Y {
		copy(f.Row(y), row)
	}
}

// Rescale converts a rectangle between grids of two sizes that cover the same
// area. Its size does not depend on its place, so that moving never resizes.
func Rescale(r image.Rectangle, from, to image.Point) image.Rectangle {
	scale := func(p image.Point) image.Point {
		return image.Pt(int(math.Round(float64(p.X)*float64(to.X)/float64(from.X))),
			int(math.Round(float64(p.Y)*float64(to.Y)/float64(from.Y))))
	}
	return image.Rectangle{Max: scale(r.Size())}.Add(scale(r.Min))
}

// Cut returns the part of f, at least a pixel, that a rectangle on a grid of
// another size covers. It shares f's pixels.
func (f Frame) Cut(r image.Rectangle, grid image.Point) Frame {
	r = Rescale(r, grid, f.Size)
	r.Min = image.Pt(min(max(r.Min.X, 0), f.Size.X-1), min(max(r.Min.Y, 0), f.Size.Y-1))
	r.Max = image.Pt(min(max(r.Max.X, r.Min.X+1), f.Size.X), min(max(r.Max.Y, r.Min.Y+1), f.Size.Y))
	return Frame{Pix: f.Pix[r.Min.Y*f.Stride+4*r.Min.X:], Stride: f.Stride, Size: r.Size()}
}

// CopyTo makes into a copy of f, reusing its memory where it can.
func (f Frame) CopyTo(into *Frame) {
	if into.Size != f.Size {
		*into = NewFrame(f.Size)
	}
	for y := range f.Size.Y {
		copy(into.Row(y), f.Row(y))
	}
}

// Difference returns the smallest rectangle that holds every changed pixel.
func (f Frame) Difference(earlier Frame) image.Rectangle {
	if f.Size != earlier.Size {
		return image.Rectangle{Max: f.Size}
	}
	var changed image.Rectangle
	for y := range f.Size.Y {
		a, b := f.Row(y), earlier.Row(y)
		if bytes.Equal(a, b) {
			continue
		}
		first, last := 0, len(a)-1
		for a[first] == b[first] {
			first++
		}
		for a[last] == b[last] {
			last--
		}
		changed = changed.Union(image.Rect(first/4, y, last/4+1, y+1))
	}
	return changed
}

// Fit returns the size at which a picture is shown to a model.
func Fit(size image.Point) image.Point {
	factor := min(1, MaxSide/float64(max(size.X, size.Y)), math.Sqrt(MaxPixels/float64(size.X*size.Y)))
	return shrink(size, factor)
}

// FitWithin returns size, shrunk if need be to lie within a box.
func FitWithin(size, box image.Point) image.Point {
	return shrink(size, min(1, float64(box.X)/float64(size.X), float64(box.Y)/float64(size.Y)))
}

func shrink(size image.Point, factor float64) image.Point {
	const roundingError = 1e-6
	return image.Pt(max(1, int(float64(size.X)*factor+roundingError)), max(1, int(float64(size.Y)*factor+roundingError)))
}

// stripeCount is how many processors a picture of this height keeps busy.
func stripeCount(rows int) int { return max(1, min(runtime.GOMAXPROCS(0), 8, rows/64)) }

// inStripes divides rows among goroutines and waits for them.
func inStripes(count, rows int, work func(stripe, from, to int)) {
	var group sync.WaitGroup
	for i := 1; i < count; i++ {
		group.Go(func() { work(i, rows*i/count, rows*(i+1)/count) })
	}
	work(0, 0, rows/count)
	group.Wait()
}
