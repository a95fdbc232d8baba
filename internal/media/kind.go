package media

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// HeadLen is how much of a file's start Recognizes needs.
const HeadLen = 32

// The media types that are told by content.
const (
	typePNG  = "image/png"
	typeJPEG = "image/jpeg"
	typeGIF  = "image/gif"
	typeWebP = "image/webp"
	typeBMP  = "image/bmp"
	typePDF  = "application/pdf"
	typeText = "text/plain"
)

// Recognizes reports whether a file that starts with head is an image or a PDF.
func Recognizes(head []byte) bool { return sniff(head) != "" }

// sniff returns the media type of an image or a PDF, or "". It is stricter than
// http.DetectContentType, to which any text that starts with "BM" is a bitmap.
func sniff(data []byte) string {
	at := func(offset int, magic string) bool {
		return len(data) >= offset && bytes.HasPrefix(data[offset:], []byte(magic))
	}
	switch {
	case at(0, "\x89PNG\r\n\x1a\n"):
		return typePNG
	case at(0, "\xff\xd8\xff"):
		return typeJPEG
	case at(0, "GIF87a"), at(0, "GIF89a"):
		return typeGIF
	case at(0, "RIFF") && at(8, "WEBP"):
		return typeWebP
	case at(0, "BM") && len(data) >= 18 && slices.Contains([]uint32{12, 40, 52, 56, 64, 108, 124}, binary.LittleEndian.Uint32(data[14:])):
		return typeBMP
	case at(0, "%PDF-"):
		return typePDF
	}
	return ""
}
