package gateway

import (
	"context"

	"pentect/internal/gateway/jsondoc"
)

// request is one JSON request on its way out.
type request struct {
	*Server
	ctx    context.Context
	format *format
	root   jsondoc.Value
	// revision is the session's when the broker last answered.
	revision revision

	// sealed holds the tool arguments that the provider has encrypted. It is nil until a call is met.
	sealed map[sealedArgument]bool
	// unanswered holds the stopped calls whose results, which have no id, are still to come.
	unanswered []stoppedCall
}

// part is what is masked and cached as one: a member of the request, or one element of such a member.
type part struct {
	member string
	value  jsondoc.Value
	edits  []jsondoc.Edit
	// revision is that of the session for which edits hold.
	revision revision
}

// mask returns the edits that make the request fit to send.
func (r *request) mask() ([]jsondoc.Edit, error) {
	parts := r.split(nil, r.root)
	if err := r.maskParts(parts); err != nil {
		return nil, err
	}
	// A value that one part gave away must be hidden in those that were masked, or cached, before it was known.
	if err := r.maskParts(parts); err != nil {
		return nil, err
	}
	var edits []jsondoc.Edit
	for _, p := range parts {
		edits = append(edits, p.edits...)
	}
	return edits, nil
}

func (r *request) split(parts []part, v jsondoc.Value) []part {
	if v.Kind() != jsondoc.Object {
		return append(parts, part{value: v})
	}
	for key, member := range v.Members() {
		name := key.Str()
		if !isKeyword(key) {
			parts = append(parts, part{value: key})
		}
		switch {
		case r.format.wraps != nil && r.format.wraps(name) && member.Kind() == jsondoc.Object:
			parts = r.split(parts, member)
		default:
			for element := range member.Elements() {
				parts = append(parts, part{member: name, value: element})
			}
		}
	}
	return parts
}

// maskParts brings each part up to the session's revision, as it was when the call began.
func (r *request) maskParts(parts []part) error {
	start := r.revision
	r.unanswered = nil
	b := new(batch)
	var waiting []*walker
	for i := range parts {
		p := &parts[i]
		if p.revision == start {
			continue
		}
		key := r.cache.fingerprint(r.format, p.member, p.value.Raw())
		if edits, ok := r.cache.get(start, key); ok {
			p.edits, p.revision = jsondoc.Shift(edits, p.value.Start()), start
			continue
		}
		w := &walker{request: r, batch: b, plan: new(plan), part: p, key: key}
		if r.format.walk(w, p.member, p.value); w.err != nil {
			return w.err
		}
		if waiting = append(waiting, w); b.size >= batchSize {
			if err := r.finish(b, waiting, start); err != nil {
				return err
			}
			b, waiting = new(batch), nil
		}
	}
	return r.finish(b, waiting, start)
}

func (r *request) finish(b *batch, waiting []*walker, start revision) error {
	if len(waiting) == 0 {
		return nil
	}
	result, err := b.mask(r.store)
	if err != nil {
		return err
	}
	r.revision = result.current
	for _, w := range waiting {
		p := w.part
		if p.edits, p.revision = w.plan.finish(b, result), result.holdsFor; w.volatile {
			p.revision = start
		} else {
			r.cache.put(p.revision, w.key, jsondoc.Shift(p.edits, -p.value.Start()))
		}
	}
	return r.ctx.Err()
}
