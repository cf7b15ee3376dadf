//go:build !linux

package server

import (
	"context"
	"errors"
)

var errNotLinux = errors.New("serving other programs needs Linux")

// Server is not available here.
type Server struct{}

// Listen returns an error.
func Listen(string, Options) (*Server, error) { return nil, errNotLinux }

// Serve returns an error.
func (*Server) Serve(context.Context) error { return errNotLinux }
