package broker

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"

	"pentect/bindings"
	"pentect/broker/mask"
)

const (
	// resolveBlock is read before anything is written, so a smaller input is resolved whole or not at all.
	resolveBlock = 8 << 20
	maxCached    = 32 << 20
)

// Resolve copies src to dst with each handle replaced by its value. It stops at a handle that cannot be injected.
func (c *Client) Resolve(dst io.Writer, src io.Reader) error {
	in, out := bufio.NewReaderSize(src, resolveBlock), bufio.NewWriterSize(dst, 64<<10)
	for {
		block, err := in.Peek(resolveBlock)
		final := errors.Is(err, io.EOF)
		if err != nil && !final {
			return err
		}
		if !final {
			block = withoutPartialHandle(block)
		}
		if err := c.resolveBlock(out, block); err != nil {
			return err
		}
		if _, err := in.Discard(len(block)); err != nil || final {
			return errors.Join(err, out.Flush())
		}
	}
}

func withoutPartialHandle(block []byte) []byte {
	for start := len(block) - bindings.MaxHandleLen; start < len(block); start++ {
		if bindings.CouldStartHandle(block[start:]) {
			return block[:start]
		}
	}
	return block
}

func (c *Client) resolveBlock(out *bufio.Writer, block []byte) error {
	if bytes.Contains(block, []byte(mask.Marker)) {
		c.session.Warn(mask.Marker + " stays as it is: it stands for a secret that a full session could not store")
	}
	matches := slices.Collect(bindings.FindHandles(block))
	fetched := valueCache{values: map[bindings.Handle][]byte{}}
	defer fetched.wipe()
	reasons, err := c.Usable(fetched.missing(matches))
	if err := cmp.Or(append(reasons, err)...); err != nil {
		return err
	}
	done := 0
	for i, match := range matches {
		if _, has := fetched.values[match.Handle]; !has {
			if err := fetched.fill(c, matches[i:]); err != nil {
				return err
			}
		}
		_, _ = out.Write(block[done:match.Start]) // the error stays with out
		_, _ = out.Write(fetched.values[match.Handle])
		done = match.End
	}
	_, err = out.Write(block[done:])
	return err
}

// valueCache has a value fetched once, however often its handle appears.
type valueCache struct {
	values map[bindings.Handle][]byte
	size   int
}

// missing returns the references of matches that are not in the cache, in order.
func (v *valueCache) missing(matches []bindings.Match) (refs []bindings.Ref) {
	seen := map[bindings.Handle]bool{}
	for _, match := range matches {
		handle := match.Handle
		if _, has := v.values[handle]; !has && !seen[handle] {
			seen[handle], refs = true, append(refs, handle.Ref())
		}
	}
	return refs
}

// fill fetches the value of the first match, and as many of the others as fit.
func (v *valueCache) fill(c *Client, matches []bindings.Match) error {
	if v.size > maxCached {
		v.wipe()
	}
	// Many at once, since the broker then opens each page of its vault only once.
	refs := v.missing(matches)
	_, values, err := opFetch.do(c, fetchRequest{Refs: refs, Use: Use{Channel: "resolve"}, MaxBytes: maxCached})
	for i, value := range values {
		v.values[refs[i].Handle], v.size = value, v.size+len(value)
	}
	return err
}

func (v *valueCache) wipe() {
	for _, value := range v.values {
		clear(value)
	}
	clear(v.values)
	v.size = 0
}
