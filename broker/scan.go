package broker

import (
	"bytes"

	"pentect/broker/mask"
)

// Scan returns the places of the secrets in files, and stores nothing. A text's Field is its file's name.
// The detectors run whatever the redaction mode.
func (c *Client) Scan(files []mask.Text) ([]mask.Span, error) {
	spans, _, err := opScan.do(c, none{}, textBlobs(files)...)
	return spans, err
}

// Copies returns the places in text at which a secret stands whole and as it is.
func (c *Client) Copies(text string) ([]mask.Span, error) {
	spans, _, err := opCopies.do(c, none{}, []byte(text))
	return spans, err
}

var opCopies = newOp("copies", func(c *call, _ none) ([]mask.Span, error) {
	text := bytes.Join(c.in, nil)
	defer clear(text)
	return c.index.Copies(text), nil
})

var opScan = newOp("scan", func(c *call, _ none) ([]mask.Span, error) {
	files, err := c.texts()
	if err != nil {
		return nil, err
	}
	masker := c.storedOnlyMasker()
	masker.NewFinder = c.finders()
	return masker.Locate(files), nil
})
