#include "common/os/work_queue.hpp"

#include <algorithm>
#include <system_error>

#include "common/base/error.hpp"

namespace assay {

WorkQueue::~WorkQueue() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  posted_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void WorkQueue::post(Job job) {
  try {
    if (threads_.size() < std::min(unfinished_ + 1, most_threads_))
      threads_.emplace_back(&WorkQueue::work, this);
  } catch (const std::system_error& failure) {
    // With fewer threads the jobs only take longer.
    if (threads_.empty())
      throw Error("cannot start a thread: " + describe_errno(failure.code().value()));
  }
  ++unfinished_;
  {
    const std::lock_guard lock(mutex_);
    jobs_.push_back(std::move(job));
  }
  posted_.notify_one();
}

void WorkQueue::run_completions() {
  wakeup_.clear();
  std::vector<Completion> ready;
  {
    const std::lock_guard lock(mutex_);
    ready.swap(completions_);
  }
  unfinished_ -= ready.size();
  for (const Completion& completion : ready) {
    if (completion) completion();
  }
}

void WorkQueue::work() {
  std::unique_lock lock(mutex_);
  while (true) {
    posted_.wait(lock, [&] { return closing_ || !jobs_.empty(); });
    if (jobs_.empty()) return;
    const Job job = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    Completion completion;
    try {
      completion = job();
    } catch (...) {
      completion = [failure = std::current_exception()] { std::rethrow_exception(failure); };
    }
    lock.lock();
    completions_.push_back(std::move(completion));
    lock.unlock();
    wakeup_.notify();
    lock.lock();
  }
}

}  // namespace assay
