package bash

import (
	"path"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"pentect/bindings"
)

// otherStream stands for every descriptor above 9, and for those whose number is not known.
const otherStream = 10

// pipePrefix starts the made-up path of a process substitution.
const pipePrefix = "/dev/fd/63."

// streams holds what has passed through each descriptor.
type streams [otherStream + 1]*field

func newStreams() (s streams) {
	for fd := range s {
		s[fd] = new(field)
	}
	return s
}

func streamNumber(s string) int {
	if fd, err := strconv.Atoi(strings.TrimSuffix(s, "-")); err == nil && fd >= 0 && fd < otherStream {
		return fd
	}
	return otherStream
}

func (a *analysis) input() field { return *a.streams[0] }

// write keeps text only where it names a binding, for an interpreter that reads its code from a pipe.
func (a *analysis) write(f field) {
	out := a.streams[1]
	if *out = out.with(f); strings.Contains(f.text, bindings.Prefix) && len(out.text) < maxRemembered {
		out.text += f.text + "\n"
	}
}

// file returns the stream behind a path. All paths that are not known share one.
func (a *analysis) file(name field) *field {
	switch fd, isDescriptor := strings.CutPrefix(name.text, "/dev/fd/"); {
	case name.text == "/dev/null", name.text == "/dev/tty":
		return new(field)
	case name.text == "/dev/stdin":
		return a.streams[0]
	case name.text == "/dev/stdout":
		return a.streams[1]
	case name.text == "/dev/stderr":
		return a.streams[2]
	case isDescriptor && !strings.HasPrefix(name.text, pipePrefix):
		return a.streams[streamNumber(fd)]
	}
	key := path.Clean(name.text)
	if a.files[key] == nil {
		a.files[key] = new(field)
	}
	return a.files[key]
}

func (a *analysis) taintedFiles() (count int) {
	if len(a.uses) == 0 {
		return 0
	}
	for _, content := range a.files {
		if content.taint != clean {
			count++
		}
	}
	return count
}

// content returns what reading a path gives. A real file may hold much else, so its content is only suspect.
func (a *analysis) content(name field) field {
	if strings.HasPrefix(name.text, "/dev/") {
		return *a.file(name)
	}
	if written := a.files[path.Clean(name.text)]; written != nil {
		return written.derived(suspect)
	}
	return field{}
}

// redirected analyses a statement's command under its redirects.
func (a *analysis) redirected(s *syntax.Stmt) {
	if len(s.Redirs) == 0 {
		a.command(s.Cmd)
		return
	}
	before := a.streams
	var drains []func()
	for _, r := range s.Redirs {
		if drain := a.redirect(s, r); drain != nil {
			drains = append(drains, drain)
		}
	}
	a.command(s.Cmd)
	if call, ok := s.Cmd.(*syntax.CallExpr); !ok || len(call.Args) != 1 || call.Args[0].Lit() != "exec" {
		a.streams = before
	}
	for _, drain := range drains {
		drain()
	}
}

// redirect applies one redirect. For > >(…) it returns the analysis of the reader, which must come after the writer's.
func (a *analysis) redirect(s *syntax.Stmt, r *syntax.Redirect) (drain func()) {
	fd := 1
	if r.N != nil {
		fd = streamNumber(r.N.Value)
	} else if strings.HasPrefix(r.Op.String(), "<") {
		fd = 0
	}
	var stream *field
	sub, _ := r.Word.Parts[0].(*syntax.ProcSubst)
	switch {
	case r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc || r.Op == syntax.WordHdoc:
		stream = new(a.heredoc(s, r))
		if fd != 0 {
			a.use(*stream, "descriptor "+r.N.Value, viaDescriptor)
		}
	case sub != nil && sub.Op == syntax.CmdOut && len(r.Word.Parts) == 1:
		stream = new(field)
		drain = func() { a.drain(sub, *stream) }
	default:
		stream = a.redirectTarget(r)
	}
	if fd == otherStream {
		*a.streams[fd] = a.streams[fd].with(*stream)
	} else {
		a.streams[fd] = stream
	}
	if r.Op == syntax.RdrAll || r.Op == syntax.AppAll {
		a.streams[2] = stream
	}
	return drain
}

func (a *analysis) redirectTarget(r *syntax.Redirect) *field {
	target := a.word(r.Word, context{})
	a.use(target, "redirect", viaShell)
	switch r.Op {
	case syntax.DplIn, syntax.DplOut:
		if r.Word.Lit() == "-" && r.N != nil && r.N.Value == "2" {
			// A load needs a stderr to copy, and would be skipped without one.
			a.text.edit(offset(r.OpPos), offset(r.Word.End()), cosmetic, func() string { return ">/dev/null" })
		}
		if target.text == "-" {
			return new(field)
		}
		return a.streams[streamNumber(target.text)]
	case syntax.RdrIn:
		return new(a.content(target))
	}
	return a.file(target)
}
