package gateway

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"pentect/internal/gateway/jsondoc"
)

// request is one JSON request on its way out.
type request struct {
	*Server
	ctx    context.Context
	format *format
	root   jsondoc.Value
	// continues is set if the provider keeps the earlier turns, so that a result comes without its call.
	continues bool

	mu sync.Mutex
	// revision is the latest that the broker has reported.
	revision revision

	// sealed holds the tool arguments that the provider has encrypted. It is nil until a call is met.
	sealed     map[sealedArgument]bool
	unanswered []unansweredCall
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
	r.continues = r.root.Get("previous_response_id", "conversation", "thread").Present()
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
// The broker masks one batch while the next is being gathered.
func (r *request) maskParts(parts []part) error {
	start := r.revision
	r.unanswered = nil
	var masking errgroup.Group
	masking.SetLimit(maxConnections)
	b := new(batch)
	var waiting []*walker
	flush := func() {
		full, walkers := b, waiting
		b, waiting = new(batch), nil
		masking.Go(func() error { return contained(func() error { return r.finish(full, walkers, start) }) })
	}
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
		w := &walker{request: r, batch: b, plan: new(plan), part: p, key: key, err: r.ctx.Err()}
		if r.format.walk(w, p.member, p.value); w.err != nil {
			_ = masking.Wait() // the walker's error came first
			return w.err
		}
		if waiting = append(waiting, w); b.size >= batchSize {
			flush()
		}
	}
	if len(waiting) > 0 {
		flush()
	}
	return masking.Wait()
}

func (r *request) finish(b *batch, waiting []*walker, start revision) error {
	defer b.release()
	result, err := b.mask(r.store)
	if err != nil {
		return err
	}
	for _, w := range waiting {
		p := w.part
		if p.edits, p.revision = w.plan.finish(b, result), result.holdsFor; w.volatile {
			p.revision = start
		} else {
			r.cache.put(p.revision, w.key, jsondoc.Shift(p.edits, -p.value.Start()))
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.revision.before(result.current) {
		r.revision = result.current
	}
	return nil
}
