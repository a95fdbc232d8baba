package dotenv

import "bytes"

// Written is an assignment as it stands in its file. Its slices are the File's own.
type Written struct {
	Key string
	// Text is the value without its quotes, and not expanded. Literal is set if those were single quotes.
	Text    []byte
	Literal bool
	Line    int
}

// Comment is a comment's text, without its '#'.
type Comment struct {
	Text []byte
	Line int
	// Key is that of the assignment right below the comment's block or, if Behind is set, on its line. It may be "".
	Key    string
	Behind bool
}

// Written returns the file's assignments and all of its comments, both in order.
func (f *File) Written() (assignments []Written, comments []Comment) {
	lines := bytes.Split(f.text, []byte("\n"))
	note := func(text []byte, line int) (found bool) {
		text, found = bytes.CutPrefix(bytes.TrimSpace(text), []byte("#"))
		if found {
			comments = append(comments, Comment{Text: bytes.TrimSpace(text), Line: line})
		}
		return found
	}
	next := 1
	// readUpTo returns where in comments the run that ends at the line starts.
	readUpTo := func(line int) (start int) {
		for start = len(comments); next < line; next++ {
			if !note(lines[next-1], next) {
				start = len(comments)
			}
		}
		return start
	}
	for _, a := range f.assignments {
		start := readUpTo(a.line)
		note(firstLine(f.text[a.end:]), a.endLine)
		next = a.endLine + 1
		for i := start; i < len(comments); i++ {
			comments[i].Key, comments[i].Behind = a.key, comments[i].Line == a.endLine
		}
		assignments = append(assignments, Written{Key: a.key, Text: a.text, Literal: a.quote == '\'', Line: a.line})
	}
	readUpTo(len(lines) + 1)
	return assignments, comments
}
