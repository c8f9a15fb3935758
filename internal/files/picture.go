package files

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"net/http"
	"runtime"
	"strings"
	"sync"

	"golang.org/x/image/bmp"
	"golang.org/x/image/draw"
	"golang.org/x/image/math/f64"
	"golang.org/x/image/webp"
)

const (
	// MaxPictureBytes stays under 1 MB as base64. Clients refuse more, and a
	// longer side than maxSide.
	MaxPictureBytes = 700 << 10
	maxSide         = 2000

	scaledSide = 1568

	// maxDecoded bounds the memory of a decoder: 64 megapixels of 8-bit colour.
	maxDecoded = 256 << 20
)

// Picture is an image that clients accept. Width and Height are the file's own.
// Data is nil if it is too large to decode.
type Picture struct {
	MIME          string
	Data          []byte
	Width, Height int
	Scaled        bool
}

// hasSignature reports whether a file that passes for text says that it is not.
func hasSignature(head []byte) bool {
	return bytes.IndexByte(head[:min(len(head), 32)], 0) >= 0 && strings.HasPrefix(http.DetectContentType(head), "image/")
}

// identify returns the type of a file that is not text, and its picture if it
// has one that can be decoded.
func identify(source *io.SectionReader, head []byte, decoding sync.Locker) (string, *Picture) {
	mime := http.DetectContentType(head)
	var decode func(io.Reader) (image.Image, error)
	switch mime {
	case "image/png":
		decode = png.Decode
	case "image/jpeg":
		decode = jpeg.Decode
	case "image/gif":
		decode = gif.Decode
	case "image/webp":
		decode = webp.Decode
	case "image/bmp":
		decode = bmp.Decode
	default:
		return mime, nil
	}
	whole := func() io.Reader { return bufio.NewReader(io.NewSectionReader(source, 0, source.Size())) }
	size, _, err := image.DecodeConfig(whole())
	if err != nil || size.Width <= 0 || size.Height <= 0 {
		return mime, nil
	}
	picture := &Picture{MIME: mime, Width: size.Width, Height: size.Height}
	if source.Size() <= MaxPictureBytes && max(size.Width, size.Height) <= maxSide && mime != "image/bmp" {
		picture.Data, err = readRange(source, 0, source.Size())
	} else if float64(size.Width)*float64(size.Height)*bytesPerPixel(mime, source, head) <= maxDecoded {
		decoding.Lock()
		defer decoding.Unlock()
		// The next decoder must not find this one's pixels still counted as in use.
		defer runtime.GC()
		var pixels image.Image
		if pixels, err = decode(whole()); err == nil {
			err = picture.shrink(pixels, orientation(source))
		}
	}
	if err != nil {
		return mime, nil
	}
	return mime, picture
}

// bytesPerPixel is the most that the decoder holds at once.
func bytesPerPixel(mime string, source io.ReaderAt, head []byte) float64 {
	switch mime {
	case "image/png":
		const depthAt, interlaceAt = 24, 28
		// An interlaced one is decoded in passes, which are then merged.
		return 4 * max(1, float64(head[depthAt])/8) * float64(1+head[interlaceAt])
	case "image/webp":
		return 8
	case "image/jpeg":
		return max(4, jpegBytesPerPixel(source))
	}
	return 4
}

// jpegBytesPerPixel finds the frame's header. A progressive frame keeps a 32-bit
// coefficient for each sample until its last scan, and four inks are held twice.
func jpegBytesPerPixel(source io.ReaderAt) float64 {
	const worst, progressive, componentsAt = 24, 0xC2, 9
	var segment [componentsAt + 1 + 4*3]byte
	for at := int64(2); ; at += 2 + int64(binary.BigEndian.Uint16(segment[2:])) {
		if _, err := source.ReadAt(segment[:], at); err != nil || segment[0] != 0xFF {
			return worst
		}
		if 0xC0 <= segment[1] && segment[1] <= progressive {
			break
		}
	}
	components := min(4, int(segment[componentsAt]))
	var samples, most float64
	for i := range components {
		factors := segment[componentsAt+2+3*i]
		samples, most = samples+float64(factors>>4*(factors&15)), max(most, float64(factors>>4*(factors&15)))
	}
	size := samples / most
	if segment[1] == progressive {
		size *= 5
	}
	return size + float64(components/4*4)
}

func (p *Picture) shrink(pixels image.Image, orientation int) error {
	longest := max(p.Width, p.Height)
	for side := min(longest, scaledSide); p.Data == nil || len(p.Data) > MaxPictureBytes; side = side * 3 / 4 {
		width, height := max(1, p.Width*side/longest), max(1, p.Height*side/longest)
		// Sampling at twice the size and halving keeps thin lines, in a tenth of
		// the memory that a true filter takes.
		double := image.NewRGBA(image.Rect(0, 0, 2*width, 2*height))
		draw.Draw(double, double.Rect, image.White, image.Point{}, draw.Src)
		draw.ApproxBiLinear.Scale(double, double.Rect, pixels, pixels.Bounds(), draw.Over, nil)

		w, h := float64(width), float64(height)
		upright := [...]f64.Aff3{
			{.5, 0, 0, 0, .5, 0}, {-.5, 0, w, 0, .5, 0}, {-.5, 0, w, 0, -.5, h}, {.5, 0, 0, 0, -.5, h},
			{0, .5, 0, .5, 0, 0}, {0, -.5, h, .5, 0, 0}, {0, -.5, h, -.5, 0, w}, {0, .5, 0, -.5, 0, w},
		}[orientation-1]
		if orientation > 4 {
			width, height = height, width
		}
		small := image.NewRGBA(image.Rect(0, 0, width, height))
		draw.ApproxBiLinear.Transform(small, upright, double, double.Rect, draw.Src, nil)

		var encoded bytes.Buffer
		if err := jpeg.Encode(&encoded, small, &jpeg.Options{Quality: 85}); err != nil {
			return err
		}
		p.MIME, p.Data, p.Scaled = "image/jpeg", encoded.Bytes(), side < longest
	}
	return nil
}

// orientation returns a photo's Exif orientation, from 1 (upright) to 8. A
// phone stores the sensor's rows, and says there how it was held.
func orientation(source io.ReaderAt) int {
	head, _ := readRange(source, 0, headSize)
	_, tiff, _ := bytes.Cut(head, []byte("Exif\x00\x00"))
	if len(tiff) < 8 {
		return 1
	}
	var order binary.ByteOrder = binary.BigEndian
	if tiff[0] == 'I' {
		order = binary.LittleEndian
	}
	const orientationTag, entrySize, valueAt = 0x0112, 12, 8
	entries := tiff[min(int64(order.Uint32(tiff[4:]))+2, int64(len(tiff))):]
	// The entries are in the order of their tags.
	for ; len(entries) >= entrySize && order.Uint16(entries) <= orientationTag; entries = entries[entrySize:] {
		if value := int(order.Uint16(entries[valueAt:])); order.Uint16(entries) == orientationTag && 1 <= value && value <= 8 {
			return value
		}
	}
	return 1
}
