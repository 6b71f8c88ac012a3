package slsutil

import (
	"context"
	"strings"
	"unicode/utf8"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/sls/jinja/object"
)

// The default wording is Salt's, so that a change of minion does not rewrite every file that carries it.
const (
	bannerTitle = "THIS FILE IS MANAGED BY SALT - DO NOT EDIT"
	bannerText  = "The contents of this file are managed by Salt. " +
		"Any changes to this file may be overwritten automatically and without warning."
	widestBanner = 1000
)

type bannerArgs struct {
	Width   int     `arg:"width" default:"72"`
	Comment string  `arg:"commentchar" default:"#"`
	Border  string  `arg:"borderchar" default:"#"`
	Start   *string `arg:"blockstart"`
	End     *string `arg:"blockend"`
	Title   *string `arg:"title"`
	Text    *string `arg:"text"`
	Newline bool    `arg:"newline"`
}

func banner(_ context.Context, _ *execution.Env, a bannerArgs) (string, error) {
	length := utf8.RuneCountInString
	left, right := strings.TrimRight(a.Comment, " \t"), strings.TrimSpace(a.Comment)
	room := a.Width - length(left+right) - 2
	if room <= 0 {
		return "", function.BadArguments("Width is too small to render banner")
	} else if a.Width > widestBanner {
		return "", function.BadArguments("Width is above the limit of %d", widestBanner)
	}
	_, size := utf8.DecodeRuneInString(a.Border)
	border := a.Comment + strings.Repeat(a.Border[:size], room+2) + right
	spacer := a.Comment + strings.Repeat(" ", max(0, a.Width-2*length(a.Comment))) + a.Comment
	lines := append(optionalLine(a.Start), border, spacer)
	for _, line := range wrapped(a.Title, bannerTitle, room) {
		lines = append(lines, left+" "+object.Center(line, room, " ")+" "+right)
	}
	lines = append(lines, spacer)
	for _, line := range wrapped(a.Text, bannerText, room) {
		lines = append(lines, left+" "+line+strings.Repeat(" ", room-length(line))+" "+right)
	}
	lines = append(append(lines, border), optionalLine(a.End)...)
	if a.Newline {
		lines = append(lines, "")
	}
	return strings.Join(lines, "\n"), nil
}

func optionalLine(line *string) []string {
	if line == nil {
		return nil
	}
	return []string{*line}
}

func wrapped(given *string, text string, width int) []string {
	if given != nil {
		text = strings.NewReplacer("\n", " ", "\r", " ", "\t", " ").Replace(*given)
	}
	lines, _ := pyval.Wrap(text, pyval.WrapOptions{Width: width}) // It only refuses a width below 1.
	return lines
}
