package migrate

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"
)

// comment is a comment's text, and what in it may be a secret. That keeps its file from being removed. A mere
// doubt is enough to keep it out of the manifest.
type comment struct {
	text    []byte
	line    int
	secrets []string
}

// judgeComments reads each comment with its key, and with a line above that leads up to it, such as "backup codes:".
func (s *source) judgeComments() {
	_, comments := s.file.Written()
	s.commentsOf = map[string][]comment{}
	for i, c := range comments {
		text := string(c.Text)
		if i > 0 && comments[i-1].Line == c.Line-1 && len(s.comments[i-1].secrets) == 0 {
			if above := string(comments[i-1].Text); strings.HasSuffix(above, ":") || strings.HasSuffix(above, " is") {
				text = above + " " + strings.TrimLeft(text, "-* ")
			}
		}
		judged := comment{c.Text, c.Line, append(secretsIn(text), secretsBeside(c.Key, text, c.Behind)...)}
		s.comments, s.commentsOf[c.Key] = append(s.comments, judged), append(s.commentsOf[c.Key], judged)
	}
}

// description returns the comments of the first file that has harmless ones for key. Examples come first, since
// they are written for others to read. A local file's never count.
func (j *judge) description(f *folder, key string) string {
	for _, examples := range []bool{true, false} {
		for _, s := range f.sources {
			if s.example != examples || s.local {
				continue
			}
			if text := j.prose(s.commentsOf[key]); text != "" {
				return text
			}
		}
	}
	return ""
}

// prose joins comments into one line, without rulers and without the assignments that were commented out.
func (j *judge) prose(comments []comment) string {
	var words []string
	for _, c := range comments {
		if bytes.ContainsRune(c.text, '=') {
			words = nil // what stood above it was about that key, or a heading
			continue
		}
		if c.isDoubtful() || j.holdsSecret(c.text) {
			return ""
		}
		words = append(words, strings.Fields(string(bytes.Trim(c.text, ruler)))...)
	}
	if len(words) == 1 && !strings.Contains(words[0], "://") {
		return "" // a heading, such as "Database"
	}
	return strings.Join(words, " ")
}

// isDoubtful goes by form alone, since a word list cannot tell "alice: opensesame" from "Default: info".
func (c comment) isDoubtful() bool {
	text := bytes.Trim(c.text, ruler)
	last := statedWord().FindSubmatch(bytes.Join(bytes.Fields(text), []byte(" ")))
	endsInValue := last != nil && !bytes.Contains(last[1], []byte("://"))
	return len(c.secrets) > 0 || !utf8.Valid(text) || hasPasswordLikeWord(text) || endsInValue
}

// ruler is what decorates the ends of a comment.
const ruler = "#-*_~ \t"

// statedWord is a last word that follows a colon or a word for "is".
var statedWord = lazy(`(?i)(?:: |： ?|(?:^| )(?:is|was|password|ist|lautet|est|es) )(\S+)$`)

// wouldBeLost reports whether a comment may have the only copy of a secret. An example file is not removed.
func (j *judge) wouldBeLost(f *folder, c comment) bool {
	isUnknown := func(secret string) bool {
		return !slices.ContainsFunc(j.values, func(value []byte) bool { return string(value) == secret })
	}
	hasIt := func(s *source) bool {
		return s.example && slices.ContainsFunc(s.comments, func(other comment) bool { return bytes.Equal(other.text, c.text) })
	}
	return slices.ContainsFunc(c.secrets, isUnknown) && !slices.ContainsFunc(f.sources, hasIt)
}
