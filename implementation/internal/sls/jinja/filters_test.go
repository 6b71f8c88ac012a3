package jinja_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/sls/jinja"
	"github.com/saltsim/saltsim/implementation/internal/sls/jinja/filters"
	"github.com/saltsim/saltsim/implementation/internal/sls/jinja/syntax"
	"github.com/saltsim/saltsim/implementation/internal/spec/oracle"
)

var _ = Describe("Jinja", func() {
	It("has no filter that crashes, whatever it is given", func(ctx context.Context) {
		g := oracle.NewGenerator()
		odd := func() string {
			return oracle.Pick(g, "nope", "none", "true", "0", "-1", "3", "2 ** 63 - 1", "-(2 ** 63)", "2 ** 70", "f", "1e999", "1e999 * 0", "e", "s", "'a:0'",
				"'::1/64'", "'é'.encode()", "[]", "nums", "words", "users", "[[], none]", "(1, 'a')", "{}", "d", "d.items()", "range", "nums|select")
		}
		for _, name := range slices.Sorted(maps.Keys(filters.Salt())) {
			for range oracle.Cases() / 50 {
				source := fmt.Sprintf("{{ (%s)|%s(%s) }}", odd(), name, strings.Join(g.Many(g.Random.IntN(3), odd), ", "))
				_, err := plainJinja(ctx, source, syntax.Options{}, filters.Salt())
				Expect(errors.Is(err, jinja.ErrInternal)).To(BeFalse(), "%s: %v", source, err)
			}
		}
	})
})
