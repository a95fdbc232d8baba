//go:build unix

package clients

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/color"
	_ "image/jpeg"
	"image/png"
	"regexp"
	"testing"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gomono"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"

	"pentect/test/clients/driver"
	"pentect/test/harness"
)

// screenshot draws a dark terminal with one line, and returns the areas of the line's two parts.
func screenshot(t *testing.T, prompt, secret string) (file []byte, promptArea, secretArea image.Rectangle) {
	typeface, err := opentype.Parse(gomono.TTF)
	harness.Check(t, err)
	face, err := opentype.NewFace(typeface, &opentype.FaceOptions{Size: 18, DPI: 72})
	harness.Check(t, err)
	screen := image.NewGray(image.Rect(0, 0, 800, 100))
	pen := font.Drawer{Dst: screen, Src: image.White, Face: face, Dot: fixed.P(20, 50)}
	write := func(text string) image.Rectangle {
		area, _ := pen.BoundString(text)
		pen.DrawString(text + " ")
		return image.Rect(area.Min.X.Ceil(), area.Min.Y.Ceil(), area.Max.X.Floor(), area.Max.Y.Floor())
	}
	promptArea, secretArea = write(prompt), write(secret)
	var encoded bytes.Buffer
	harness.Check(t, png.Encode(&encoded, screen))
	return encoded.Bytes(), promptArea, secretArea
}

func colours(picture image.Image, area image.Rectangle) int {
	seen := map[color.Color]bool{}
	for y := area.Min.Y; y < area.Max.Y; y++ {
		for x := area.Min.X; x < area.Max.X; x++ {
			seen[picture.At(x, y)] = true
		}
	}
	return len(seen)
}

func TestScreenshotArrivesCovered(t *testing.T) {
	harness.Need(t, "tesseract")
	forEach(t, []driver.Client{driver.Claude(), driver.Codex()}, func(t *testing.T, u *user) {
		// The same on every run, since OCR's errors depend on it.
		value := harness.Digest("screenshot")[:35]
		handle := u.Set("API_TOKEN", value)
		file, promptArea, secretArea := screenshot(t, "$ deploy with", value)
		u.work(u.Trusting, u.View(u.Write("shot.png", string(file))))

		turn := u.provider.Turns()[1]
		harness.Contains(t, turn.Text, handle)
		images := regexp.MustCompile(`(?:iVBORw0KGgo|/9j/)[\w+/]+=*`).FindAllString(turn.Text, -1)
		if len(images) != 1 {
			t.Fatalf("the provider got %d images:\n%s", len(images), turn.Result)
		}
		sent, _, err := image.Decode(base64.NewDecoder(base64.StdEncoding, bytes.NewBufferString(images[0])))
		harness.Check(t, err)
		harness.Equal(t, colours(sent, secretArea), 1)
		harness.Equal(t, colours(sent, promptArea) > 1, true)
		u.neverSent(value, base64.StdEncoding.EncodeToString(file))
	})
}
