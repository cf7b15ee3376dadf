// Package gputest has only tests: image instructions in whole dispatches,
// assembled from text and submitted as PM4 to each back end.
package gputest
