-- A seeded random capture, with the generator's own record of it. Time moves in small steps and often
-- not at all, so there are ties and zones of no length; some zones and blocks never end.
local fixture = require("fixture")

local NAMES = { "tick", "ai", "draw", "net", "load" }
local THREADS, FRAME_NS = 4, 97

local function finish_zone(stack, now)
    local zone = table.remove(stack)
    zone.finish, zone.self = now, now - zone.start - zone.children
    if #stack > 0 then stack[#stack].children = stack[#stack].children + now - zone.start end
end

-- Gives the file's name, and lists of its zones, allocs, messages and frames.
return function(seed, steps)
    math.randomseed(seed)
    local lines, made = {}, { zones = {}, allocs = {}, messages = {}, frames = {} }
    local function say(text, ...) lines[#lines + 1] = text:format(...) end
    local stacks, live, now = {}, {}, 0
    for number = 1, THREADS do
        stacks[number] = {}
    end
    for step = 1, steps do
        now = now + math.random(0, 2)
        local number, choice = math.random(THREADS), math.random(100)
        local stack, thread = stacks[number], "t" .. number
        local parent = stack[#stack]
        say("thread %s", thread)
        if choice <= 8 then
            local block = { address = step, start = now, size = math.random(9), thread = thread }
            block.zone = parent and parent.name
            table.insert(made.allocs, block)
            table.insert(live, block)
            say("alloc %d %d %d", now, step, block.size)
        elseif choice <= 15 and #live > 0 and live[#live].start < now then
            local block = table.remove(live, math.random(#live))
            block.finish = now
            say("free %d %d", now, block.address)
        elseif choice <= 18 then
            table.insert(made.messages, { start = now, text = "item" .. math.random(12), thread = thread })
            say("message %d 1 net %s", now, made.messages[#made.messages].text)
        elseif not parent or choice <= 60 and #stack < 5 then
            local zone = { name = NAMES[math.random(#NAMES)], thread = thread, start = now, children = 0 }
            zone.path = table.move(parent and parent.path or {}, 1, #stack, 1, {})
            table.insert(zone.path, zone.name)
            say("%s %d %s", math.random(4) == 1 and "named" or "begin", now, zone.name)
            if math.random(2) == 1 then
                zone.text, zone.value = "item" .. math.random(12), math.random(-9, 9)
                say("text %s; value %d", zone.text, zone.value)
            end
            table.insert(stack, zone)
            table.insert(made.zones, zone)
        else
            finish_zone(stack, now)
            say("end %d", now)
        end
        if math.random(80) == 1 then say("flush") end
    end
    made.stop = now + 10
    for _, stack in ipairs(stacks) do
        while #stack > 0 do
            finish_zone(stack, made.stop)
        end
    end
    for _, block in ipairs(live) do
        block.finish = made.stop
    end
    say("stop %d; thread clock; mark %d", made.stop, FRAME_NS)
    for number = 1, now // FRAME_NS - 1 do
        made.frames[number] = { number = number, start = number * FRAME_NS, finish = (number + 1) * FRAME_NS }
        say("mark %d", (number + 1) * FRAME_NS)
    end
    return fixture.write(lines), made
end
