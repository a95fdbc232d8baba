package manifest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2/unstable"

	"pentect/bindings"
	"pentect/internal/fault"
)

const (
	secretsTable, settingsTable, profilesTable = "secrets", "settings", "profiles"

	fixHint = "docs/reference/manifest.md describes the format"
)

// SyntaxError names a line and its fault. It quotes no value, since a secret may have been pasted there.
type SyntaxError struct {
	Path  string
	Line  int
	Cause string
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("%s, line %d: %s", Printable(e.Path), e.Line, Printable(e.Cause))
}

// parser walks TOML's syntax tree, which has the lines, and is several times as fast as decoding by reflection.
// All of TOML's ways to write one thing come down to a path of keys, such as secrets, DB_PASSWORD, from.
type parser struct {
	toml unstable.Parser
	file *File
	// names are in the order of their lines.
	names []*Name
	// defined has the line of each path that was given a value or a [header].
	defined map[string]int
	// line is the number of the line that offset is in.
	line, offset int
}

// Parse reads the decoded text of the manifest at path.
func Parse(path string, text []byte) (*File, error) {
	file := &File{Path: path, sections: map[string]map[string]*Name{"": {}}}
	p := parser{file: file, defined: map[string]int{}, line: 1}
	p.toml.Reset(text)
	err := p.document()
	if err == nil {
		err = p.checkNames()
	}
	if err != nil {
		return nil, fault.WithHint(&SyntaxError{path, p.line, err.Error()}, fixHint)
	}
	return file, nil
}

func (p *parser) document() error {
	var table []string
	for p.toml.NextExpression() {
		var err error
		switch node := p.toml.Expression(); node.Kind {
		case unstable.KeyValue:
			err = p.define(p.path(table, node), node.Value())
		case unstable.Table:
			table = p.path(nil, node)
			p.file.headers = append(p.file.headers, header{table, p.line})
			err = p.define(table, nil)
		default:
			p.path(nil, node)
			err = errors.New("a section's name stands in single brackets, as in [secrets]")
		}
		if err != nil {
			return err
		}
	}
	malformed, ok := errors.AsType[*unstable.ParserError](p.toml.Error())
	if !ok {
		return p.toml.Error()
	}
	text := p.toml.Data()
	p.moveTo(min(max(cap(text)-cap(malformed.Highlight), 0), len(text)))
	return errors.New(plainCause(malformed.Message, text[p.offset:]))
}

// plainCause words the faults that people make most often. rest is the text from the fault on.
func plainCause(message string, rest []byte) string {
	first, size := utf8.DecodeRune(rest)
	switch {
	case first == utf8.RuneError && size == 1, first == 0:
		return "the file is not in UTF-8"
	case bytes.HasPrefix(rest, []byte("<<<<<<<")):
		return "a merge conflict starts here"
	case strings.HasSuffix(message, "at start of value"), strings.HasPrefix(message, "expected keyword"):
		return "expected a value; text needs straight quotes, with only plain spaces before it"
	}
	return message
}

func (p *parser) moveTo(offset int) {
	if offset < p.offset {
		p.line, p.offset = 1, 0
	}
	p.line += bytes.Count(p.toml.Data()[p.offset:offset], []byte("\n"))
	p.offset = offset
}

// path returns parent with the keys of node added, and moves to their line.
func (p *parser) path(parent []string, node *unstable.Node) []string {
	path := append(make([]string, 0, len(parent)+1), parent...)
	for keys := node.Key(); keys.Next(); {
		p.moveTo(int(keys.Node().Raw.Offset))
		path = append(path, string(keys.Node().Data))
	}
	return path
}

// define takes the value at a path, or a [header] if value is nil.
func (p *parser) define(path []string, value *unstable.Node) error {
	name, fields, err := p.locate(path)
	if err != nil {
		return err
	}
	id := strings.Join(path, "\x00")
	if len(fields) > 0 {
		id = strings.Join([]string{name.Profile, name.Label, strings.ToLower(fields[0]), ""}, "\x00")
	}
	if first, twice := p.defined[id]; twice {
		return fmt.Errorf("%s is on line %d already", path[len(path)-1], first)
	}
	p.defined[id] = p.line

	switch {
	case len(fields) > 1, len(fields) == 1 && value == nil:
		return fmt.Errorf("%s has a table in it; a name with a dot needs quotes", name.Key)
	case len(fields) == 1:
		return about(name.Key+"."+fields[0], name.set(strings.ToLower(fields[0]), value))
	case value == nil:
		return nil
	case value.Kind == unstable.InlineTable:
		return p.inlineTable(path, value)
	case name == nil:
		return fmt.Errorf("expected a section, as in [%s], and not a value", strings.Join(path, "."))
	case name.Setting:
		return about(name.Key, name.set("value", value))
	}
	return fmt.Errorf(`a secret's value is never in the manifest; write %s = {}, or { from = "…" } for a reference`, name.Key)
}

func (p *parser) inlineTable(path []string, table *unstable.Node) error {
	for pairs := table.Children(); pairs.Next(); {
		if err := p.define(p.path(path, pairs.Node()), pairs.Node().Value()); err != nil {
			return err
		}
	}
	return nil
}

func about(key string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", key, err)
}

// locate declares what a path leads through. It returns the name, if the path gets as far, and the keys after that.
func (p *parser) locate(path []string) (name *Name, fields []string, err error) {
	profile := ""
	if strings.EqualFold(path[0], profilesTable) {
		if len(path) == 1 {
			return nil, nil, nil
		}
		if profile, err = ParseProfile(path[1]); err != nil {
			return nil, nil, err
		}
		if !p.file.HasProfile(profile) {
			p.file.sections[profile] = map[string]*Name{}
		}
		path = path[2:]
	}
	if len(path) == 0 {
		return nil, nil, nil
	}
	setting := strings.EqualFold(path[0], settingsTable)
	if !setting && !strings.EqualFold(path[0], secretsTable) {
		return nil, nil, fmt.Errorf("unknown key %q; names go under [secrets], [settings] or [profiles.NAME.secrets]", path[0])
	}
	if len(path) == 1 {
		return nil, nil, nil
	}
	name, err = p.declare(profile, path[1], setting)
	return name, path[2:], err
}

func (p *parser) declare(profile, key string, setting bool) (*Name, error) {
	label := bindings.Label(key)
	name := p.file.sections[profile][label]
	if name == nil {
		name = &Name{Key: key, Label: label, Profile: profile, Line: p.line, Setting: setting}
		p.file.sections[profile][label] = name
		p.names = append(p.names, name)
	}
	if name.Key != key || name.Setting != setting {
		return nil, fmt.Errorf("%s is on line %d already", label, name.Line)
	}
	return name, CheckKey(key)
}

// CheckKey returns why a manifest cannot have a name, or nil.
func CheckKey(key string) error {
	_, err := parseVariable(key)
	return err
}

// checkNames finds the faults that show only when a declaration is complete.
func (p *parser) checkNames() error {
	for _, name := range p.names {
		p.line = name.Line
		origins := []bool{name.From != "", name.Command != nil, name.Generate != Recipe{}, name.Value != nil}
		if first := slices.Index(origins, true); slices.Contains(origins[first+1:], true) {
			return fmt.Errorf("%s can have only one of from, command, generate and value", name.Key)
		}
		if name.Setting && name.Value == nil {
			return fmt.Errorf("the setting %s has no value", name.Key)
		}
	}
	if !slices.ContainsFunc(p.names, func(n *Name) bool { return n.Env != "" }) {
		return nil
	}
	for _, profile := range append([]string{""}, p.file.Profiles()...) {
		users := map[string]Name{}
		for _, name := range p.file.Names(profile) {
			if other, taken := users[name.Variable()]; taken {
				p.line = max(name.Line, other.Line)
				return fmt.Errorf("%s and %s both set the variable %s", other.Key, name.Key, name.Variable())
			}
			users[name.Variable()] = name
		}
	}
	return nil
}

// Printable returns text from a repository as one line that cannot move or restyle a terminal, or hide a part of itself.
func Printable(text string) string {
	var shown strings.Builder
	for _, r := range text {
		escaped := ""
		if !strconv.IsPrint(r) {
			escaped = strings.Trim(strconv.QuoteRune(r), "'")
		}
		shown.WriteString(cmp.Or(escaped, string(r)))
	}
	return shown.String()
}
