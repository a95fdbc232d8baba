// Package wire frames the messages between the broker and its clients.
//
// A frame is a header of ten bytes, then its body. The header has the protocol's
// version (1 byte) and the lengths of the kind (1), the meta part (4) and the
// blobs (4), big-endian. Each blob is its length (4) and its bytes. Values travel
// only as blobs, so they never pass through a JSON codec or become strings.
package wire

import (
	"encoding/binary"
	"errors"
	"io"
	"net"
)

const (
	// Version changes with any change to what the frames mean.
	Version = 2
	// MaxBody fits the largest provider request, with room for its handles.
	MaxBody = 192 << 20

	maxBlobs   = 8 << 20
	headerSize = 10
	lengthSize = 4
	// Smaller blobs are copied beside their lengths; larger ones are written from where they are.
	maxCopiedBlob = 4 << 10
	maxKeptBuffer = 512 << 10
)

// The errors of a frame that cannot be read or written.
var (
	ErrVersion   = errors.New("the other end speaks another version of the broker's protocol")
	ErrTooLarge  = errors.New("the message is larger than the broker's limit of 192 MiB")
	errMalformed = errors.New("malformed message")
)

// Frame is one message.
type Frame struct {
	Kind  string
	Meta  []byte
	Blobs [][]byte
}

// Reader reads frames into one buffer, and never past a frame's end.
type Reader struct {
	R    io.Reader
	body []byte
}

// Read returns the next frame, which is valid until the next Read or Wipe.
func (r *Reader) Read() (Frame, error) {
	var header [headerSize]byte
	if _, err := io.ReadFull(r.R, header[:]); err != nil {
		return Frame{}, err
	}
	if header[0] != Version {
		return Frame{}, ErrVersion
	}
	metaStart := int64(header[1])
	metaEnd := metaStart + int64(binary.BigEndian.Uint32(header[2:]))
	size := metaEnd + int64(binary.BigEndian.Uint32(header[6:]))
	if size > MaxBody {
		return Frame{}, ErrTooLarge
	}
	if size > int64(cap(r.body)) {
		r.Wipe()
		r.body = make([]byte, size)
	}
	body := r.body[:size]
	if _, err := io.ReadFull(r.R, body); err != nil {
		return Frame{}, err
	}
	blobs, err := splitBlobs(body[metaEnd:])
	return Frame{string(body[:metaStart]), body[metaStart:metaEnd], blobs}, err
}

// Wipe zeroes the buffer, and drops a large one.
func (r *Reader) Wipe() {
	if clear(r.body); len(r.body) > maxKeptBuffer {
		r.body = nil
	}
}

func splitBlobs(data []byte) (blobs [][]byte, err error) {
	for len(data) > 0 {
		if len(data) < lengthSize || len(blobs) == maxBlobs {
			return nil, errMalformed
		}
		size := uint64(binary.BigEndian.Uint32(data))
		if data = data[lengthSize:]; size > uint64(len(data)) {
			return nil, errMalformed
		}
		blobs, data = append(blobs, data[:size:size]), data[size:]
	}
	return blobs, nil
}

// Write writes a frame. After ErrTooLarge nothing has been written.
func Write(w io.Writer, frame Frame) error {
	blobSize, copied := 0, 0
	for _, blob := range frame.Blobs {
		blobSize += lengthSize + len(blob)
		if copied += lengthSize; len(blob) <= maxCopiedBlob {
			copied += len(blob)
		}
	}
	if len(frame.Kind)+len(frame.Meta)+blobSize > MaxBody || len(frame.Blobs) > maxBlobs {
		return ErrTooLarge
	}
	staged := make([]byte, 0, headerSize+len(frame.Kind)+len(frame.Meta)+copied)
	defer clear(staged[:cap(staged)])
	staged = append(staged, Version, byte(len(frame.Kind)))
	staged = binary.BigEndian.AppendUint32(staged, uint32(len(frame.Meta)))
	staged = binary.BigEndian.AppendUint32(staged, uint32(blobSize))
	staged = append(append(staged, frame.Kind...), frame.Meta...)

	var parts net.Buffers
	for _, blob := range frame.Blobs {
		staged = binary.BigEndian.AppendUint32(staged, uint32(len(blob)))
		if len(blob) <= maxCopiedBlob {
			staged = append(staged, blob...)
		} else {
			parts, staged = append(parts, staged, blob), staged[len(staged):]
		}
	}
	parts = append(parts, staged)
	_, err := parts.WriteTo(w)
	return err
}
