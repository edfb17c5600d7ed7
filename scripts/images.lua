-- Saves the pictures from PROF_IMAGE as PNG files, named by the frames that they show.
local options = proflua.options({
    output = {
        short = "o",
        default = "images",
        placeholder = "FOLDER",
        help = "where they go; it is made if need be",
    },
    where = { placeholder = "CONDITION", help = "only images that match, such as 'frame == 12'" },
})
if #captures > 1 then proflua.fail(("images reads one capture, and %d are given"):format(#captures)) end
if images:count() == 0 then
    proflua.fail(
        ("%s has no images: record them with PROF_IMAGE(pixels, width, height), on the channel 'images'"):format(
            capture
        )
    )
end

-- A picture that is read back late may come after the last frame, and still show one.
local last, ending = frames:value("max(number), max(finish)")
local shown = images
if last then
    shown = shown:with("frame = ifelse(frames_ago > 0 and start >= ?, ?, frame)", ending, last + 1)
end
shown = shown:with("frame = ifelse(frame > frames_ago, frame - frames_ago, nil), frames_ago = 0")
if options.where then shown = shown:where(options.where) end

local saved = shown:save_images(options.output)
if proflua.output_format() ~= "text" then return saved:print("Images") end
local count = saved:count()
proflua.note(("wrote %d image%s in %s"):format(count, count == 1 and "" or "s", options.output))
