package activity

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"time"
)

const followInterval = 200 * time.Millisecond

// Read calls show for every event of every session, oldest first.
func (l Log) Read(show func(Event) error) error {
	_, err := l.readNew(position{}, show)
	return err
}

// Follow is like Read, and then goes on with new events until ctx ends.
func (l Log) Follow(ctx context.Context, show func(Event) error) (err error) {
	for at := (position{}); ; {
		if at, err = l.readNew(at, show); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(followInterval):
		}
	}
}

// position is how far a reader has come. It knows its file by identity, which survives rotation.
type position struct {
	file   os.FileInfo
	offset int64
}

func (l Log) readNew(at position, show func(Event) error) (position, error) {
	paths := []string{l.previousPath(), l.path()}
	if current, err := os.Stat(l.path()); err == nil && os.SameFile(current, at.file) {
		paths = paths[1:]
	}
	for _, path := range paths {
		next, err := readFile(path, at, show)
		if errors.Is(err, os.ErrNotExist) {
			continue
		}
		if err != nil {
			return at, err
		}
		at = next
	}
	return at, nil
}

func readFile(path string, at position, show func(Event) error) (position, error) {
	file, err := os.Open(path)
	if err != nil {
		return at, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return at, err
	}
	if !os.SameFile(info, at.file) || info.Size() < at.offset {
		at = position{file: info}
	}
	text, err := io.ReadAll(io.NewSectionReader(file, at.offset, info.Size()-at.offset))
	if err != nil {
		return at, err
	}
	text = text[:bytes.LastIndexByte(text, '\n')+1]
	at.offset += int64(len(text))
	for line := range bytes.Lines(text) {
		// A full disk can cut a line short, and the next event then starts in its middle.
		line = line[max(0, bytes.LastIndex(line, []byte(`{"v":`))):]
		var event Event
		if json.Unmarshal(line, &event) != nil {
			continue
		}
		if err := show(event); err != nil {
			return at, err
		}
	}
	return at, nil
}
