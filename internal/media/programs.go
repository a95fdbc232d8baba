package media

import (
	"os/exec"
	"runtime"
)

// Requirement is a program that inspection needs.
type Requirement struct {
	Program string // its name on PATH
	Purpose string // what cannot be inspected without it
	Install string // the command that installs it on this platform
}

// Missing returns the programs that are needed and are not installed.
func Missing() []Requirement {
	var missing []Requirement
	for _, need := range []Requirement{tesseract(), poppler("pdftotext")} {
		if _, err := exec.LookPath(need.Program); err != nil {
			missing = append(missing, need)
		}
	}
	return missing
}

func tesseract() Requirement {
	return Requirement{"tesseract", "images", installCommand("tesseract-ocr", "tesseract", "tesseract")}
}

func poppler(program string) Requirement {
	return Requirement{program, "PDFs", installCommand("poppler-utils", "poppler", "poppler")}
}

func installCommand(debian, homebrew, scoop string) string {
	switch runtime.GOOS {
	case "darwin":
		return "brew install " + homebrew
	case "windows":
		return "scoop install " + scoop
	}
	return "sudo apt-get install " + debian
}
