// Package shots renders screenshots with secrets at known places.
package shots

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"os"

	"github.com/chromedp/chromedp"
)

// Shot is a rendered page.
type Shot struct {
	Page
	Image []byte
	// Ink has, for each secret, the pixels that show it.
	Ink [][]image.Point
}

// Browser is a running Chromium.
type Browser struct {
	tab   context.Context
	Close func()
}

// NewBrowser returns a browser that starts with its first page.
func NewBrowser(ctx context.Context) *Browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, stop := chromedp.NewExecAllocator(ctx, options...)
	tab, closeTab := chromedp.NewContext(ctx)
	return &Browser{tab, func() { closeTab(); stop() }}
}

// hideSecrets returns the rectangles of each secret, and makes its letters invisible.
const hideSecrets = `[...document.querySelectorAll(".secret")].map(secret => {
	secret.style.color = "transparent";
	return [...secret.getClientRects()].map(r => [r.left, r.top, r.right, r.bottom].map(v => Math.round(v * devicePixelRatio)));
})`

// Render takes a screenshot. A secret's ink is what differs from a second screenshot without it.
func (b *Browser) Render(page Page) (Shot, error) {
	shot := Shot{Page: page}
	err := chromedp.Do(b.tab,
		chromedp.EmulateViewport(int64(page.Width), int64(page.Height), chromedp.EmulateScale(page.Scale)),
		chromedp.Navigate("data:text/html;base64,"+base64.StdEncoding.EncodeToString([]byte(page.HTML))))
	if err != nil {
		return shot, err
	}
	var with, without image.Image
	if shot.Image, with, err = b.capture(); err != nil {
		return shot, err
	}
	places, err := chromedp.Run(b.tab, chromedp.Evaluate[[][][4]int](hideSecrets))
	if err != nil {
		return shot, err
	}
	if _, without, err = b.capture(); err != nil {
		return shot, err
	}
	for _, rectangles := range places {
		ink := differences(with, without, rectangles)
		if len(ink) == 0 {
			return shot, fmt.Errorf("%s: a secret is off the screen", page.Name)
		}
		shot.Ink = append(shot.Ink, ink)
	}
	if page.JPEG {
		var lossy bytes.Buffer
		err = jpeg.Encode(&lossy, with, &jpeg.Options{Quality: 80})
		shot.Image = lossy.Bytes()
	}
	return shot, err
}

func (b *Browser) capture() ([]byte, image.Image, error) {
	data, err := chromedp.Run(b.tab, chromedp.CaptureScreenshot())
	if err != nil {
		return nil, nil, err
	}
	decoded, err := png.Decode(bytes.NewReader(data))
	return data, decoded, err
}

func differences(a, b image.Image, within [][4]int) (points []image.Point) {
	const faint = 16
	for _, r := range within {
		for y := r[1]; y < r[3]; y++ {
			for x := r[0]; x < r[2]; x++ {
				if distance(a.At(x, y), b.At(x, y)) > faint {
					points = append(points, image.Pt(x, y))
				}
			}
		}
	}
	return points
}

// Exposed counts the pixels of ink that do not have the cover's colour, give or take JPEG's noise.
func Exposed(picture image.Image, ink []image.Point, cover color.Color) (exposed int) {
	const noise = 24
	for _, p := range ink {
		if distance(picture.At(p.X, p.Y), cover) > noise {
			exposed++
		}
	}
	return exposed
}

// distance is the greatest difference in any channel, out of 255.
func distance(a, b color.Color) int {
	r1, g1, b1, _ := a.RGBA()
	r2, g2, b2, _ := b.RGBA()
	gap := func(p, q uint32) uint32 { return max(p, q) - min(p, q) }
	return int(max(gap(r1, r2), gap(g1, g2), gap(b1, b2)) >> 8)
}
