@echo off
rem An older console passes a mark on at once, and text with its next frame. cmd has
rem no short sleep, so this watches the clock change four times, which is 30 ms or more.
setlocal enabledelayedexpansion
set "seen=!time!"
set ticks=0
:again
if not "!time!"=="!seen!" (
set "seen=!time!"
set /a ticks+=1
)
if !ticks! lss 4 goto again
