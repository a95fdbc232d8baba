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
	"pentect/broker/store"
)

const (
	// resolveBlock is read before anything is written, so a smaller input is resolved whole or not at all.
	resolveBlock = 8 << 20
	// fetchBatch keeps a reply within its limit, and the cache small, even if every value is of the largest size.
	fetchBatch = 128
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
	all, _ := distinctRefs(matches, len(matches))
	reasons, err := c.Usable(all)
	if err := cmp.Or(append(reasons, err)...); err != nil {
		return err
	}
	for done := 0; ; {
		refs, covered := distinctRefs(matches, fetchBatch)
		values, err := c.Fetch(refs, Use{Channel: "resolve"})
		if err != nil {
			return err
		}
		for _, match := range matches[:covered] {
			_, _ = out.Write(block[done:match.Start]) // the error stays with out
			_, _ = out.Write(values[slices.Index(refs, match.Handle.Ref())])
			done = match.End
		}
		store.Wipe(values)
		if matches = matches[covered:]; len(matches) == 0 {
			_, err := out.Write(block[done:])
			return err
		}
	}
}

// distinctRefs returns up to limit references, and how many of the first matches they cover.
func distinctRefs(matches []bindings.Match, limit int) (refs []bindings.Ref, covered int) {
	seen := map[bindings.Handle]bool{}
	for i, match := range matches {
		if !seen[match.Handle] {
			if len(refs) == limit {
				return refs, i
			}
			seen[match.Handle], refs = true, append(refs, match.Handle.Ref())
		}
	}
	return refs, len(matches)
}
