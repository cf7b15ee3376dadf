//go:build !linux && !windows

package server

import (
	"context"
	"errors"
)

var errNoServer = errors.New("serving other programs needs Linux or Windows")

// Server is not available here.
type Server struct{}

// Listen returns an error.
func Listen(string, Options) (*Server, error) { return nil, errNoServer }

// Serve returns an error.
func (*Server) Serve(context.Context) error { return errNoServer }
