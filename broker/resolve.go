package broker

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"pentect/bindings"
	"pentect/broker/mask"
	"pentect/broker/store"
	"pentect/internal/fault"
	"pentect/internal/fill"
	"pentect/internal/textfile"
)

const (
	// resolveBlock is read before anything is written, so a smaller input is resolved whole or not at all.
	resolveBlock = 8 << 20
	// maxFetched is the most bytes of values in one reply.
	maxFetched = 32 << 20
	// askedAtOnce is how many handles' places go in one request.
	askedAtOnce = 1 << 14
)

// ResolveOptions say how to read the text that is resolved.
type ResolveOptions struct {
	Format fill.Format
	// Template also fills in ${PENTECT_NAME}.
	Template bool
	// Check, if set, can refuse references before their values are fetched.
	Check func([]bindings.Ref) error
	// StandIns is set for text that a command will use. It does not get a pinned value.
	StandIns bool
}

// resolver puts values into one text, a block at a time.
type resolver struct {
	ResolveOptions
	client  *Client
	entries map[bindings.Ref]Entry
	values  map[bindings.Ref][]byte
	// sourceLines are the lines of the files that values were imported from.
	sourceLines map[string]map[string]bool
	// earlier is the end of the last block, and lines counts the lines before this one.
	earlier []byte
	lines   int
}

// Resolve copies src to dst with each handle replaced by its value, written so that it means itself in its place.
// What was masked out of that place goes back as it was. It stops at a reference that cannot be injected, and at
// a value that cannot be written.
func (c *Client) Resolve(dst io.Writer, src io.Reader, options ResolveOptions) error {
	r := resolver{
		ResolveOptions: options, client: c,
		entries: map[bindings.Ref]Entry{}, values: map[bindings.Ref][]byte{}, sourceLines: map[string]map[string]bool{},
	}
	defer r.wipe()
	in, out := bufio.NewReaderSize(src, resolveBlock), bufio.NewWriterSize(dst, 64<<10)
	for {
		block, err := in.Peek(resolveBlock)
		final := errors.Is(err, io.EOF)
		if err != nil && !final {
			return err
		}
		if !final {
			block = withoutPartialLine(block)
		}
		if !final && r.Format != fill.Raw && r.Format != fill.Text {
			r.Format = fill.Unknown // a block may start inside a string
		}
		if err := r.resolve(out, block); err != nil {
			return r.explain(err, !final || r.earlier != nil)
		}
		if final {
			return out.Flush()
		}
		r.earlier = bytes.Clone(block[len(block)-mask.PlaceSize:])
		r.lines += bytes.Count(block, []byte("\n"))
		_, _ = in.Discard(len(block)) // it has been read
	}
}

// withoutPartialLine cuts a full block after a line or, failing that, outside any reference.
func withoutPartialLine(block []byte) []byte {
	if end := bytes.LastIndexByte(block, '\n'); end > len(block)/2 {
		return block[:end+1]
	}
	for start := len(block) - 2*bindings.MaxHandleLen; start < len(block); start++ {
		if bindings.CouldStartHandle(block[start:]) || block[start] == '$' {
			return block[:start]
		}
	}
	return block
}

func (r *resolver) resolve(out *bufio.Writer, block []byte) error {
	references, err := r.references(block)
	if err != nil {
		return err
	}
	if err := r.fetch(references); err != nil {
		return err
	}
	holes, err := r.holes(block, references)
	if err != nil {
		return err
	}
	edits, err := r.Format.Edits(block, holes)
	if err != nil {
		return err
	}
	done := 0
	for _, edit := range edits {
		_, _ = out.Write(block[done:edit.Start]) // the error stays with out
		_, _ = out.Write(edit.Text)
		done = edit.End
	}
	_, err = out.Write(block[done:])
	return err
}

// explain adds the line and a way out to the error of a value that cannot be written.
func (r *resolver) explain(err error, long bool) error {
	unwritable, ok := errors.AsType[*fill.Error](err)
	if !ok {
		return err
	}
	const raw = "--format raw writes every value as it is"
	hint := "give it another kind of quotes there, or have the program read it from its environment\n" + raw
	switch {
	case long:
		hint = "values are escaped only in an input under " + textfile.Size(resolveBlock) + "\n" + raw
	case unwritable.Place == "":
		hint = "name the format, as in --format yaml, dotenv, shell, json, toml or xml\n" + raw
	}
	return fault.WithHint(fmt.Errorf("line %d: %w", r.lines+unwritable.Line, err), hint)
}

// reference is a handle, or a template's ${PENTECT_NAME}.
type reference struct {
	bindings.Ref
	start, end int
}

// references returns those of a block, in order.
func (r *resolver) references(block []byte) (found []reference, err error) {
	if bytes.Contains(block, []byte(mask.Marker)) {
		r.client.session.Warn(mask.Marker + " stays as it is: it stands for a secret that a full session could not store")
	}
	if r.earlier == nil && r.hasWideReferences(block) {
		return nil, fault.New("the text is in UTF-16, in which values cannot be filled in", "save it as UTF-8")
	}
	for match := range bindings.FindHandles(block) {
		found = append(found, reference{match.Handle.Ref(), match.Start, match.End})
	}
	names, err := findBindings(block)
	switch {
	case !r.Template && len(names) > 0:
		r.client.session.Warn("${" + names[0].Binding() + "} stays as it is; --template fills it in")
	case r.Template && err != nil:
		return nil, err
	case r.Template:
		r.warnOfBareNames(block)
		found = append(found, names...)
		slices.SortFunc(found, func(a, b reference) int { return a.start - b.start })
	}
	return found, nil
}

// warnOfBareNames points out each $PENTECT_NAME that the session knows. It is not filled in, since a script may
// mean its variable.
func (r *resolver) warnOfBareNames(block []byte) {
	var refs []bindings.Ref
	for _, after := range bytes.Split(block, []byte("$"+bindings.Prefix))[1:] {
		ref, ok := bindings.ParseVariable(bindings.Prefix + string(after[:variableSize(after)]))
		if ok && len(refs) < askedAtOnce && !slices.Contains(refs, ref) {
			refs = append(refs, ref)
		}
	}
	if len(refs) == 0 {
		return
	}
	entries, _ := r.client.Peek(refs) // only the warning depends on them
	for i, entry := range entries {
		if entry.State != store.Unknown {
			r.client.session.Warn(fmt.Sprintf("$%s stays as it is; write ${%[1]s} to have it filled in", refs[i].Binding()))
		}
	}
}

// variableSize returns how many bytes at the start of text can continue a variable's name.
func variableSize(text []byte) (size int) {
	for size < len(text) && bindings.IsVariableName("_"+string(text[size])) {
		size++
	}
	return size
}

// hasWideReferences reports whether block is UTF-16 with references, as Windows PowerShell's > would save a template.
func (r *resolver) hasWideReferences(block []byte) bool {
	if !bytes.HasPrefix(block, []byte("\xff\xfe")) && !bytes.HasPrefix(block, []byte("\xfe\xff")) {
		return false
	}
	text, _ := textfile.Decode(block) // what is not UTF-16 after all has no references
	for range bindings.FindHandles(text) {
		return true
	}
	return r.Template && bytes.Contains(text, []byte("${"+bindings.Prefix))
}

// findBindings returns each ${PENTECT_NAME}. The error is about the first that has more than a name in its braces.
func findBindings(text []byte) (found []reference, err error) {
	opening := []byte("${" + bindings.Prefix)
	for at := 0; ; {
		skip := bytes.Index(text[at:], opening)
		if skip < 0 {
			return found, err
		}
		start := at + skip
		at = start + len(opening)
		at += variableSize(text[at:])
		ref, ok := bindings.ParseVariable(string(text[start+len("${") : at]))
		switch {
		case ok && bytes.HasPrefix(text[at:], []byte("}")):
			found = append(found, reference{ref, start, at + 1})
		case ok && err == nil:
			err = fault.New("${"+ref.Binding()+" is not followed by }", "a template has only ${PENTECT_NAME}, with no default or other operator")
		}
	}
}

// fetch gets each value once, however often it is referred to, and none unless all can be injected.
func (r *resolver) fetch(references []reference) error {
	var refs []bindings.Ref
	for _, reference := range references {
		if _, asked := r.entries[reference.Ref]; !asked {
			r.entries[reference.Ref] = Entry{}
			refs = append(refs, reference.Ref)
		}
	}
	entries, err := r.client.Lookup(refs)
	for i, entry := range entries {
		r.entries[refs[i]] = entry
		err = cmp.Or(err, entry.Err(refs[i]))
	}
	if err == nil && len(refs) > 0 && r.Check != nil {
		err = r.Check(refs)
	}
	for err == nil && len(refs) > 0 {
		// Many at once, since the broker then opens each page of its vault only once.
		var values [][]byte
		values, err = r.client.fetch(refs, Use{Channel: "resolve", Verbatim: !r.StandIns}, maxFetched)
		for i, value := range values {
			r.values[refs[i]] = value
		}
		refs = refs[len(values):]
	}
	return err
}

func (r *resolver) wipe() {
	for _, value := range r.values {
		clear(value)
	}
}

func (r *resolver) holes(block []byte, references []reference) ([]fill.Hole, error) {
	text := slices.Concat(r.earlier, block)
	holes := make([]fill.Hole, 0, len(references))
	for some := range slices.Chunk(references, askedAtOnce) {
		from := max(0, len(r.earlier)+some[0].start-mask.PlaceSize)
		starts := make([]int, len(some))
		for i, reference := range some {
			starts[i] = len(r.earlier) + reference.start - from
		}
		masked, err := r.client.MaskedFrom(text[from:len(r.earlier)+some[len(some)-1].end], r.Format, starts)
		if err != nil {
			return nil, err
		}
		for i, reference := range some {
			hole := fill.Hole{Start: reference.start, End: reference.end, Value: r.values[reference.Ref]}
			entry := r.entries[reference.Ref]
			switch {
			case block[hole.Start] == '$': // the masker writes no names
			case masked[i], r.isInSource(block, hole, entry.Source):
				hole.Origin = fill.Verbatim
			case entry.Source == store.SourceDetected, entry.Source == store.SourceCopy:
				hole.Origin = fill.Found
			}
			holes = append(holes, hole)
		}
	}
	return holes, nil
}

// isInSource reports whether the hole's line, with the value as it is, is in the dotenv file that the value came
// from. An imported value outlasts the broker that masked it, and what that broker knew of its places.
func (r *resolver) isInSource(block []byte, hole fill.Hole, source string) bool {
	if r.Format != fill.Unknown && r.Format != fill.Dotenv || !filepath.IsAbs(source) {
		return false
	}
	if r.sourceLines[source] == nil {
		r.sourceLines[source] = linesOf(source)
	}
	const maxAround = 1 << 10
	before := block[max(0, hole.Start-maxAround):hole.Start]
	line := slices.Concat(before[bytes.LastIndexByte(before, '\n')+1:], hole.Value, block[hole.End:min(len(block), hole.End+maxAround)])
	defer clear(line)
	first, _, _ := bytes.Cut(line, []byte("\n"))
	return r.sourceLines[source][string(first)]
}

// linesOf returns no lines for what is not a regular file that can be read.
func linesOf(path string) map[string]bool {
	lines := map[string]bool{}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return lines
	}
	content, _ := os.ReadFile(path)
	defer clear(content)
	for line := range bytes.SplitSeq(content, []byte("\n")) {
		lines[string(line)] = true
	}
	return lines
}
