local status = obj.status or {}
local message = "it waits for its cluster"
for _, condition in ipairs(status.conditions or {}) do
  if condition.type == "Ready" then
    message = condition.message
  end
end

local by_phase = {Complete = "Healthy", Failed = "Degraded"}
return {status = by_phase[status.phase or "Pending"] or "Progressing", message = message}
