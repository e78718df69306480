package main

import (
	"context"
	"errors"
	"io"
	"strings"
)

// confirm asks a question whose answer is no unless the person types y or yes.
func (p *prompt) confirm(ctx context.Context, question string) (bool, error) {
	word, err := p.read(ctx, question+" [y/N]: ")
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return err == nil && (strings.EqualFold(word, "y") || strings.EqualFold(word, "yes")), err
}
