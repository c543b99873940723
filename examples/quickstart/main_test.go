package main

// The program has no input, so its output is its test.
func Example() {
	main()
	// Output:
	// # An empty directory
	// 1  create  folder/site                       missing
	// 2  create  file/"site/index.html"  after 1   missing
	// 3  create  file/"site/robots.txt"  after 1   missing
	// 4  create  folder/logs                       missing
	//
	// # Once more
	// nothing to do
	//
	// # After an edit, a removal and some junk
	// 1  update  file/"site/index.html"              text: "Goodbye" → "Hello"
	// 2  create  file/"site/robots.txt"              missing
	// 3  delete  file/"junk/notes.txt"   after 1,2   no longer desired
	// 4  delete  folder/junk             after 3     no longer desired
	//
	// # Once more
	// nothing to do
}
