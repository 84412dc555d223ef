package promfast

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// An option is one of promhttp's, with a copy of its effect that we can read. So it also works in
// promhttp's wrappers.
type option struct {
	promhttp.Option
	applyTo func(*options)
}

type options struct {
	extraMethods []string
	exemplar     func(context.Context) prometheus.Labels // nil for none
	labels       map[string]promhttp.LabelValueFromCtx
}

// readOptions returns false if any option is promhttp's own, and so is opaque to us.
func readOptions(opts []promhttp.Option) (all options, ok bool) {
	all.labels = map[string]promhttp.LabelValueFromCtx{}
	for _, opt := range opts {
		ours, isOurs := opt.(option)
		if !isOurs {
			return all, false
		}
		ours.applyTo(&all)
	}
	return all, true
}

// WithExtraMethods is promhttp's option of that name. The label "method" shows these methods too,
// and not "unknown".
func WithExtraMethods(methods ...string) promhttp.Option {
	return option{promhttp.WithExtraMethods(methods...), func(o *options) { o.extraMethods = methods }}
}

// WithExemplarFromContext is promhttp's option of that name. Each request's count or observation
// gets the exemplar that getExemplarFn returns, unless that is nil.
func WithExemplarFromContext(getExemplarFn func(requestCtx context.Context) prometheus.Labels) promhttp.Option {
	return option{promhttp.WithExemplarFromContext(getExemplarFn), func(o *options) { o.exemplar = getExemplarFn }}
}

// WithLabelFromCtx is promhttp's option of that name. The label with the given name takes its
// value from each request's context.
func WithLabelFromCtx(name string, valueFn promhttp.LabelValueFromCtx) promhttp.Option {
	return option{promhttp.WithLabelFromCtx(name, valueFn), func(o *options) { o.labels[name] = valueFn }}
}
