#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

#include "host.h"

static void die(const char *what) {
    fprintf(stderr, "emulator: cannot %s: error %lu\n", what, GetLastError());
    exit(1);
}

void *make_heap(uint64_t size, wavelift_file *file) {
    *file = CreateFileMappingW(INVALID_HANDLE_VALUE, NULL, PAGE_READWRITE, (DWORD)(size >> 32), (DWORD)size, NULL);
    void *view = *file ? MapViewOfFile(*file, FILE_MAP_WRITE, 0, 0, size) : NULL;
    if (!view) die("make the heap");
    return view;
}

static HWND window;
static BITMAPINFO bitmap = {.bmiHeader = {.biSize = sizeof(BITMAPINFOHEADER), .biPlanes = 1, .biBitCount = 32}};

void open_window(int width, int height) {
    const DWORD style = WS_CAPTION | WS_SYSMENU | WS_VISIBLE;
    RECT frame = {0, 0, width, height};
    AdjustWindowRect(&frame, style, FALSE);
    RegisterClassW(&(WNDCLASSW){.lpfnWndProc = DefWindowProcW, .lpszClassName = L"emulator"});
    if (!(window = CreateWindowW(L"emulator", L"emulator", style, 0, 0, frame.right - frame.left, frame.bottom - frame.top, NULL, NULL, NULL, NULL)))
        die("open a window");
    bitmap.bmiHeader.biWidth = width;
    bitmap.bmiHeader.biHeight = -height; /* from the top down */
}

bool show(void *pixels) {
    int width = bitmap.bmiHeader.biWidth, height = -bitmap.bmiHeader.biHeight;
    HDC surface = GetDC(window);
    SetDIBitsToDevice(surface, 0, 0, width, height, 0, 0, 0, height, pixels, &bitmap, DIB_RGB_COLORS);
    ReleaseDC(window, surface);
    for (MSG message; PeekMessageW(&message, NULL, 0, 0, PM_REMOVE);) DispatchMessageW(&message);
    return IsWindow(window);
}

void await_refresh(void) { Sleep(16); }

void print_bytes(const void *bytes, size_t size) {
    DWORD written;
    if (!WriteFile(GetStdHandle(STD_OUTPUT_HANDLE), bytes, (DWORD)size, &written, NULL)) die("print");
}
