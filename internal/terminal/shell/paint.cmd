@echo off
rem An older console passes a mark on at once, and text with its next frame. cmd has
rem no short sleep, so this watches the clock change four times, which is 30 ms or more.
rem Wine's clock shows no hundredths, which follow a point or a comma.
setlocal enabledelayedexpansion
set "seen=%time%"
if "%seen:.=%"=="%seen%" if "%seen:,=%"=="%seen%" exit /b 0
set ticks=0
:again
if not "!time!"=="!seen!" (
set "seen=!time!"
set /a ticks+=1
)
if !ticks! lss 4 goto again
