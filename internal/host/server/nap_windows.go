package server

import "time"

var after = time.After
